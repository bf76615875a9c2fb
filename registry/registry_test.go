package registry_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/registry"
)

const repo, twoTags = "a/b", "a/b:multi 3\na/b:single 1 arm64"

var must, today = sandboxtest.Must, sandboxtest.Today

func TestEverySourceGivesTheSameFacts(t *testing.T) {
	for name, c := range map[string]struct {
		quirk func(*sandbox.Sandbox, *registry.Options)
		pulls bool
	}{
		"the Hub":         {func(*sandbox.Sandbox, *registry.Options) {}, false},
		"signed in":       {func(_ *sandbox.Sandbox, o *registry.Options) { o.Username, o.Token = "someone", "made-up-token" }, false},
		"no Hub":          {func(_ *sandbox.Sandbox, o *registry.Options) { o.HubURL = "off" }, true},
		"a failing Hub":   {func(s *sandbox.Sandbox, _ *registry.Options) { s.Inject(sandbox.Status(500), sandbox.HubAPI) }, true},
		"without digests": {func(s *sandbox.Sandbox, _ *registry.Options) { s.Registry.OmitsDigests = true }, true},
		"without times":   {func(s *sandbox.Sandbox, _ *registry.Options) { s.Registry.OmitsTimes = true }, true},
	} {
		t.Run(name, func(t *testing.T) {
			box := sandboxtest.New(t, twoTags)
			options, ctx := sandboxtest.Options(box), t.Context()
			c.quirk(box, &options)
			client := sandboxtest.Client(t, options)
			platform := func(tag, arch string) registry.Platform {
				return registry.Platform{OS: "linux", Arch: arch, Digest: box.Registry.Digest(repo, tag, arch)}
			}
			for _, want := range []registry.Image{
				{Tag: "multi", Pushed: today.AddDate(0, 0, -3), Platforms: []registry.Platform{platform("multi", "amd64"), platform("multi", "arm64")}},
				{Tag: "single", Pushed: today.AddDate(0, 0, -1), Platforms: []registry.Platform{platform("single", "arm64")}},
			} {
				want.Digest = box.Registry.Digest(repo, want.Tag, "")
				got, err := client.Prove(ctx, repo, want.Tag)
				must(t, err)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Error(diff)
				}
			}
			if n := sandboxtest.Count(box.Requests(), "GET", "/manifests/"); n > 0 != c.pulls {
				t.Errorf("%d manifest GETs", n)
			}
			if _, err := client.Prove(ctx, repo, "absent"); !errors.Is(err, registry.ErrNotFound) {
				t.Errorf("an absent tag gives %v", err)
			}
		})
	}
}

func TestTagsBeyondTheHubsPaging(t *testing.T) {
	for _, ignoresOrdering := range []bool{false, true} {
		box := sandboxtest.New(t, "a/b:z-old 900\na/b:z-new 0")
		box.Registry.IgnoresOrdering = ignoresOrdering
		for i := range 2500 {
			box.Registry.Push(repo, fmt.Sprint("filler", i), today.Add(-time.Duration(i+1)*time.Hour), "amd64")
		}
		client := sandboxtest.Client(t, sandboxtest.Options(box))
		listing, err := client.List(t.Context(), repo)
		must(t, err)
		old, err := client.Describe(t.Context(), repo, "z-old")
		must(t, err)
		order, err := client.Chronology(t.Context(), repo, []string{"filler5", "z-old", "z-new"})
		must(t, err)
		pulls := sandboxtest.Count(box.Requests(), "GET", "/manifests/")
		if len(listing.Tags) != 2502 || !old.Pushed.Equal(today.AddDate(0, 0, -900)) || order[0].Tag != "z-new" || pulls > 0 {
			t.Errorf("%d tags, the old one of %v, the newest %s, %d pulls", len(listing.Tags), old.Pushed, order[0].Tag, pulls)
		}
	}
}

func TestLookUpsAreBoundedAndMadeOnce(t *testing.T) {
	box := sandboxtest.New(t, "")
	var inFlight, excess atomic.Int64
	box.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if inFlight.Add(1) > 12 {
			excess.Add(1)
		}
		time.Sleep(2 * time.Millisecond)
		inFlight.Add(-1)
		next.ServeHTTP(w, r)
	}, sandbox.RegistryAPI)
	for i := range 60 {
		box.Registry.Push(repo, fmt.Sprint("t", i), today, "amd64")
	}
	client := sandboxtest.Client(t, sandboxtest.Options(box))
	var group sync.WaitGroup
	for i := range 180 {
		group.Go(func() {
			if _, err := client.Prove(t.Context(), repo, fmt.Sprint("t", i%60)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if heads := sandboxtest.Count(box.Requests(), "HEAD"); heads != 60 || excess.Load() > 0 {
		t.Errorf("%d HEADs for 60 tags, and %d beyond the bound", heads, excess.Load())
	}
}

func TestBadServersEndInARetryOrAnError(t *testing.T) {
	inHalfAMinute := today.Add(30 * time.Second)
	endless := func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("Link", "<"+r.URL.Path+`?last=x>; rel="next"`)
		fmt.Fprint(w, `{"tags": ["x"]}`)
	}
	answer := func(body string) sandbox.Fault {
		return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, body) }
	}
	for name, c := range map[string]struct {
		fault sandbox.Fault
		waits time.Duration
		fails string
	}{
		"one 503":            {fault: sandbox.Status(503).Times(1)},
		"one cut body":       {fault: sandbox.CutShort().Times(1)},
		"one hang":           {fault: sandbox.Hang().Times(1)},
		"429 with seconds":   {fault: sandbox.Status(429, "Retry-After", "30").Times(1), waits: 30 * time.Second},
		"429 with Unix time": {fault: sandbox.Status(429, "Retry-After", fmt.Sprint(inHalfAMinute.Unix())).Times(1), waits: 30 * time.Second},
		"429 with a date":    {fault: sandbox.Status(429, "Retry-After", inHalfAMinute.Format(http.TimeFormat)).Times(1), waits: 30 * time.Second},
		"429 every minute":   {fault: sandbox.Status(429, "Retry-After", "60"), waits: time.Minute, fails: "429"},
		"429 for hours":      {fault: sandbox.Status(429, "Retry-After", "21600"), fails: "429"},
		"lasting 503":        {fault: sandbox.Status(503), fails: "503"},
		"cut bodies":         {fault: sandbox.CutShort(), fails: "cut short"},
		"hangs":              {fault: sandbox.Hang(), fails: "did not answer"},
		"endless pages":      {fault: endless, fails: "beyond the limit"},
		"a huge answer":      {fault: answer(strings.Repeat(" ", 33<<20)), fails: "32 MiB"},
		"an empty list":      {fault: answer(`{"tags": []}`), fails: "no tags at all"},
		"a web page":         {fault: answer("<html>"), fails: "listing a/b"},
	} {
		t.Run(name, func(t *testing.T) {
			box := sandboxtest.New(t, twoTags)
			box.Inject(c.fault.On("tags/list"), sandbox.RegistryAPI)
			options := sandboxtest.Options(box)
			if strings.Contains(name, "hang") {
				options.Timeout = 500 * time.Millisecond
			}
			listing, err := sandboxtest.Client(t, options).List(t.Context(), repo)
			if c.fails == "" && (err != nil || len(listing.Tags) != 2) || !strings.Contains(fmt.Sprint(err), c.fails) || errors.Is(err, registry.ErrNotFound) {
				t.Errorf("got %q and %v", listing.Tags, err)
			}
			if waited := box.Clock.Now().Sub(today); waited < c.waits || waited > c.waits+5*time.Second {
				t.Errorf("waited %v, want %v", waited, c.waits)
			}
		})
	}
}

func TestABrokenKeychainHidesNoPublicImage(t *testing.T) {
	dir, box := t.TempDir(), sandboxtest.New(t, twoTags)
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(`{"credsStore": "not-installed"}`), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
	_, err := sandboxtest.Client(t, sandboxtest.Options(box)).List(t.Context(), repo)
	must(t, err)
}

func Example() {
	box, _ := sandbox.New(time.Now()) // A stand-in for Docker Hub.
	defer box.Close()
	box.Registry.Push("vllm/vllm-openai", "v0.21.0", time.Date(2026, 5, 15, 0, 0, 0, 0, time.UTC), "amd64", "arm64")

	client, err := registry.New(registry.Options{HubURL: box.URL(sandbox.HubAPI), RegistryURL: box.URL(sandbox.RegistryAPI)})
	if err != nil {
		panic(err)
	}
	image, err := client.Prove(context.Background(), "vllm/vllm-openai", "v0.21.0")
	if err != nil {
		panic(err)
	}
	for _, p := range image.Platforms {
		fmt.Println(image.Tag, image.Pushed.Format(time.DateOnly), p.OS+"/"+p.Arch)
	}
	// Output:
	// v0.21.0 2026-05-15 linux/amd64
	// v0.21.0 2026-05-15 linux/arm64
}
