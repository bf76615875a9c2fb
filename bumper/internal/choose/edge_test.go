package choose

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

func TestGraduation(t *testing.T) {
	const old, young = "nightly-dev-cu13-20260801-aaaaaaaa", "nightly-dev-cu13-20260905-bbbbbbbb"
	box := sandboxtest.New(t, images(sglang, old+" 36", young+" 1", "nightly-dev-20260401-aaaaaaaa 158", "nightly-dev-20260402 157",
		"v0.5.16", "v0.5.17", "v0.5.17-cu130", "v0.5.17-cu129", "v0.5.18-cu130 0", "v0.5.19rc1-cu130", "v0.5.20-cu130"))
	when := schedule
	when.Graduate = true
	when.Contains = func(_ context.Context, _ *engine.Product, release, nightly tag.Tag) bool {
		return nightly.Hash != "bbbbbbbb" && release.Version.Text != "v0.5.20"
	}
	for from, want := range map[string]string{
		old:                             "update graduated v0.5.17",
		young:                           "current up-to-date",
		"nightly-dev-20260401-aaaaaaaa": "update graduated v0.5.17-cu129", // The default toolkit has changed since.
		"nightly-dev-20260402":          "held line-ended",
	} {
		c := surveys(t, box)[0].Choose(t.Context(), subject("h200", sglang+":"+from), when)
		if got := strings.TrimSuffix(fmt.Sprint(c.Status, " ", c.Reason, " ", cmp.Or(c.Release, &Target{}).Name), "-cu130"); strings.TrimSpace(got) != want {
			t.Errorf("%s: %s, want %s", from, got, want)
		}
	}
}

func TestAPinWithoutARunner(t *testing.T) {
	box := sandboxtest.New(t, images(vllm, "v0.1.0", "v0.2.0 30 amd64", "v0.3.0 30 amd64", "latest 30 arm64")+images(vllmROCm, "v0.3.0 30 amd64"))
	plain := func(image string) Subject { return Subject{Image: tag.ParseReference(image), NoRunner: true} }
	for from, want := range map[string]string{
		":v0.1.0": "held no-platform [amd64 arm64]",
		":v0.2.0": "update newer-release [amd64]",
		":v0.1.0@" + box.Registry.Digest(vllm, "v0.1.0", "amd64"): "update newer-release [amd64]",
		":v0.0.1":         "update newer-release [amd64]",
		":v0.0.1-aarch64": "update newer-release [arm64]",
		"":                "held floating-tag [arm64]",
	} {
		c := surveys(t, box)[0].Choose(t.Context(), plain(vllm+from), schedule)
		if got := fmt.Sprint(c.Status, " ", c.Reason, " ", c.From.Machine.Archs); got != want {
			t.Errorf("%s: %s, want %s", from, got, want)
		}
	}
	for to, want := range map[string]int{vllm + ":v0.3.0": 1, vllmROCm + ":v0.3.0": 0} {
		_, objections, err := surveys(t, box)[0].Review(t.Context(), plain(to), tag.ParseReference(vllm+":v0.1.0"))
		if err != nil || len(objections) != want || want == 1 && objections[0].Rule != reason.WrongPlatform {
			t.Errorf("%s: %+v, %v", to, objections, err)
		}
	}
}

func TestWhatIsDead(t *testing.T) {
	box := sandboxtest.New(t, images(vllm, "v0.1.0"))
	digest := box.Registry.Digest(vllm, "v0.1.0", "")
	for from, want := range map[string][2]bool{"": {true, true}, "@" + digest: {false, false}, ":gone@" + digest: {true, false}, ":gone": {true, true}} {
		if p, err := surveys(t, box)[0].locate(t.Context(), subject("h200", vllm+from)); [2]bool{p.TagGone, p.Missing} != want || err != nil {
			t.Errorf("%s: the tag is gone: %v; dead: %v; %v", from, p.TagGone, p.Missing, err)
		}
	}
}

func TestAnEarlierTarget(t *testing.T) {
	box := sandboxtest.New(t, images(vllm, "v0.1.0", "v0.2.0")+images("vllm/vllm", "v0.1.0", "v0.2.0")+images(vllmROCm, "v0.2.0"))
	survey := surveys(t, box)[0]
	for _, c := range []struct{ sku, from, to string }{{"h200", "vllm/vllm", "vllm/vllm"}, {"mi355x", vllm, vllmROCm}} {
		earlier := tag.ParseReference(map[string]string{"h200": vllm, "mi355x": vllmROCm}[c.sku] + ":v0.2.0")
		if choice := survey.Choose(t.Context(), subject(c.sku, c.from+":v0.1.0"), Exactly{"r": earlier}); choice.To == nil || choice.Reference().Name != c.to {
			t.Errorf("%+v gives %s", c, choice.Message)
		}
	}
	if e, err := survey.Revisit(t.Context(), tag.ParseReference(vllm+":v0.2.0")); err != nil || e.Pruned || e.Record.Pushed.IsZero() {
		t.Errorf("%+v, %v", e, err)
	}
}

func TestTheNightliesAfterAPin(t *testing.T) {
	const day = "nightly-dev-202608"
	box := sandboxtest.New(t, images(vllm, "nightly-"+shaA+" 2", "nightly-"+shaB+" 20", "nightly-"+shaC+" 30")+images(sglang, day+"01-aaaaaaaa", day+"02-bbbbbbbb", day+"02-cccccccc", day+"03-dddddddd"))
	for from, want := range map[string]int{vllm + ":nightly-" + shaB: 1, sglang + ":" + day + "02-bbbbbbbb": 2} {
		survey := surveys(t, box)[0]
		look, err := survey.newSearch(t.Context(), survey.Choose(t.Context(), subject("h200", from), schedule).From)
		if got := look.nightliesAfterPin(t.Context()); err != nil || len(got) != want {
			t.Errorf("after %s: %v, %v", from, got, err)
		}
	}
}

func TestVersionsAroundOne(t *testing.T) {
	versions := lists.Map([]string{"v5.0", "v4.0", "v2.0", "v1.0"}, func(name string) []tag.Tag { return []tag.Tag{tag.Parse(name)} })
	if got := lists.Map(around(versions, tag.Parse("v3.0")), func(v []tag.Tag) string { return v[0].Name }); strings.Join(got, " ") != "v2.0 v4.0 v1.0 v5.0" {
		t.Error(got)
	}
}

func TestAReleaseIsRipeAtExactlyMinAge(t *testing.T) {
	if pushed := schedule.Now.Add(-schedule.MinAge); schedule.isYoung(registry.Image{Pushed: pushed}) || !schedule.isYoung(registry.Image{Pushed: pushed.Add(time.Second)}) {
		t.Error("it is not")
	}
}

func TestRequestsAtTheEdges(t *testing.T) {
	box := sandboxtest.New(t, images(vllm, "v0.1.0", "v0.2.0", "v0.3.0rc1", "nightly-"+shaA+" 9", "cu129-nightly-"+shaB+" 1")+images("a/b", "1.0.0", "1.0.0-slim", "1.1.0-slim", "1.2.0-a", "1.2.0-b", "latest", "own"))
	survey := NewSurvey(sandboxtest.Client(t, sandboxtest.Options(box)), engine.Tracked(engine.Further("a/b", "")))
	box.Registry.Push(vllm, "v0.2.0", sandboxtest.Today, "amd64")
	for _, c := range []struct {
		from    string
		request Request
		want    string
	}{
		{vllm + ":v0.1.0@" + box.Registry.Digest(vllm, "v0.2.0", ""), Request{Target: "v0.1.0", Exact: true}, "update requested v0.1.0"},
		{vllm + ":nightly-" + shaA, Request{Target: "nightly", Variant: "cu129"}, "update requested cu129-nightly-" + shaB},
		{"a/b:latest", Request{Target: "latest", OverridePins: true}, "update requested 1.0.0"},
		{"a/b:own", Request{Target: "latest", OverridePins: true}, "update requested 1.2.0-a"},
		{"a/b:1.0.0-slim", Request{Target: "latest"}, "update requested 1.1.0-slim"},
	} {
		request, err := c.request.Checked()
		sandboxtest.Must(t, err)
		expect(t, survey.Choose(t.Context(), subject("h200", c.from), request), c.want, "")
	}
	if c := survey.Choose(t.Context(), subject("mi355x", vllm+":v0.1.0"), Request{Target: "v0.2.0", Exact: true}); strings.Contains(c.Message, "nearest") {
		t.Error(c.Message)
	}
}
