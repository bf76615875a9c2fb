package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/secret"
)

// procedures prepare each job that takes several writes.
var procedures = map[string]func(*world){
	"opening":     func(*world) {},
	"rebuild":     func(w *world) { w.neverSwept("run"); w.appendEntry() },
	"replacement": func(w *world) { w.neverSwept("run"); w.release("v0.22.0") },
	"relabelling": func(w *world) { w.neverSwept("run"); w.Clock.Advance(2 * time.Hour) },
}

// leased are those that a lease guards. GitHub has none for a label.
var leased = []string{"opening", "rebuild", "replacement"}

// wantOneFinished also wants no branch and no comment to spare.
func (w *world) wantOneFinished() {
	w.Helper()
	open := w.openPulls()
	if len(open) != 1 {
		w.Fatalf("%d pull requests are open", len(open))
	}
	w.wantFinished(open[0])
	same(w, "  "+open[0].Branch+"\n", w.Git("branch", "--list", "imagebump/*"))
	for _, p := range w.Pulls() {
		if !p.Open && (len(p.Sweeps()) > 0 || len(p.Comments) != 1) {
			w.Errorf("the closed pull request has %d sweeps and %d comments", len(p.Sweeps()), len(p.Comments))
		}
	}
	same(w, 1, len(w.Issues()))
}

func TestAWriteThatSucceedsAndAnswers502IsNotRepeated(t *testing.T) {
	slow(t)
	for name, prepare := range procedures {
		t.Run(name, func(t *testing.T) {
			w := simpleWorld(t).overHTTP()
			prepare(w)
			w.Inject(sandbox.Lie(http.StatusBadGateway).When(sandbox.IsWrite), sandbox.GitHubAPI, sandbox.GitServer)
			w.call(0, "run")
			w.wantOneFinished()
		})
	}
}

func TestTwoRunsAtOnceMakeNoTwin(t *testing.T) {
	slow(t)
	for _, name := range leased {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for range 3 {
				w := simpleWorld(t).overHTTP()
				procedures[name](w)
				var runs sync.WaitGroup
				for range 2 {
					runs.Go(func() { w.execute(t.Context(), "run") })
				}
				runs.Wait()
				w.call(0, "run")
				same(t, 1, len(w.openPulls()))
				w.wantFinished(w.openPulls()[0])
			}
		})
	}
}

// TestARunThatIsOvertakenAtAnyWriteMakesNoTwin lets a whole other run pass between a look and its write.
func TestARunThatIsOvertakenAtAnyWriteMakesNoTwin(t *testing.T) {
	slow(t)
	for _, name := range leased {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for n, overtaken := int64(0), true; overtaken && !t.Failed(); n++ {
				w := simpleWorld(t).overHTTP()
				procedures[name](w)
				var happened atomic.Bool
				w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
					w.execute(t.Context(), "run")
					happened.Store(true)
					next.ServeHTTP(rw, r)
				}).Times(1).After(n).When(sandbox.IsWrite), sandbox.GitHubAPI, sandbox.GitServer)
				t.Logf("overtaken at write %d: %q", n+1, w.call(0, "run").actions())
				w.call(0, "run")
				overtaken = happened.Load()
				same(t, 1, len(w.openPulls()))
				same(t, 1, len(w.Issues()))
				w.wantFinished(w.openPulls()[0])
			}
		})
	}
}

func TestARelabellingThatIsOvertakenCancelsNoSweep(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	procedures["relabelling"](w)
	w.Inject(sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		w.execute(t.Context(), "run")
		next.ServeHTTP(rw, r)
	}).Times(1).When(sandbox.IsWrite), sandbox.GitHubAPI)
	same(t, []string{"a none overtaken"}, w.call(0, "run").actions())
	w.wantOneFinished()
}

func TestAnOutageTouchesNothing(t *testing.T) {
	slow(t)
	for name, fault := range map[string]sandbox.Fault{"503": sandbox.Status(503), "401": sandbox.Status(401), "404": sandbox.Status(404), "no answer": sandbox.Drop()} {
		t.Run(name, func(t *testing.T) {
			recipes := recipe("a", "h200", "v0.20.0") + recipe("b", "b200", "v0.20.0") + recipe("c", "b300", "v0.20.0")
			w := newWorld(t, twoImages+"lmsysorg/sglang:v0.5.13 9", recipes, "")
			w.neverSwept("run")
			w.appendEntry()
			w.Commit(sandbox.Main, "Add a recipe", sandbox.Files{master: recipes + "d: {image: 'lmsysorg/sglang:v0.5.12', runner: h200}\n"})
			before := w.Pulls()
			w.Inject(fault.On(vllm), sandbox.RegistryAPI, sandbox.HubAPI)
			same(t, []string{"a none unknown", "b none unknown", "c none unknown", "d open newer-image"}, w.call(1, "run").actions())
			for i, p := range w.Pulls()[:3] {
				same(t, fmt.Sprint(before[i]), fmt.Sprint(p))
			}
		})
	}
}

func TestUnreadableChecksTouchNothing(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	w.neverSwept("run")
	w.release("v0.22.0")
	w.Inject(sandbox.Status(http.StatusForbidden).On("check-runs"), sandbox.GitHubAPI)
	w.Inject(sandbox.Status(http.StatusForbidden).On("/actions/"), sandbox.GitHubAPI)
	o := w.call(1, "run")
	same(t, []string{"a none sweep-unreadable"}, o.actions())
	contains(t, o.stderr, "read access to checks")
}

func TestOneFamilysFailureStopsNoOther(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "")
	w.Inject(sandbox.Status(http.StatusUnprocessableEntity).Times(1).On("POST", "/pulls"), sandbox.GitHubAPI)
	contains(t, w.call(1, "run").stderr, "a-h200: creating the pull request: GitHub answered 422")
	w.wantFinished(w.pull(1))
	w.run("b none sweep-running", opens)
}

func TestRateLimitsAreObeyed(t *testing.T) {
	t.Parallel()
	reset := fmt.Sprint(sandboxtest.Today.Add(10 * time.Minute).Unix())
	for wait, fault := range map[time.Duration]sandbox.Fault{
		90 * time.Second: sandbox.Status(http.StatusForbidden, "Retry-After", "90"),
		10 * time.Minute: sandbox.Status(http.StatusForbidden, "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", reset),
		time.Minute:      sandbox.Status(http.StatusTooManyRequests),
	} {
		w := simpleWorld(t)
		w.Inject(fault.Times(1).On("POST", "/pulls"), sandbox.GitHubAPI)
		w.call(0, "run")
		if waited := w.pull(1).Created.Sub(sandboxtest.Today); waited < wait || waited > wait+10*time.Second {
			t.Errorf("waited %v, want %v", waited, wait)
		}
	}
}

func TestALimitThatIsTooLongEndsAllRequests(t *testing.T) {
	t.Parallel()
	w := newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.20.0"), "")
	heal := w.Inject(sandbox.Status(http.StatusForbidden, "Retry-After", "3000").When(sandbox.IsWrite), sandbox.GitHubAPI)
	contains(t, w.call(1, "run").stderr, "rate limit did not lift")
	same(t, []string{"POST pulls"}, w.writes())
	heal()
	w.run(opens, "b open newer-image")
}

func TestNoTokenLeaksWhenAServerEchoesIt(t *testing.T) {
	slow(t)
	const hubToken = "dckr_pat_made-up-0123"
	for _, place := range []string{"GET /repos", "POST /repos", "/labels", "info/refs", "git-receive-pack", "/token", "/tags"} {
		w := simpleWorld(t).overHTTP()
		w.variables["DOCKERHUB_USERNAME"], w.variables["DOCKERHUB_TOKEN"] = "someone", hubToken
		w.Inject(sandbox.Status(http.StatusInternalServerError).On(place), sandbox.GitHubAPI, sandbox.GitServer, sandbox.RegistryAPI, sandbox.HubAPI)
		o := w.call(1, "run --verbose")
		everything := o.stdout + o.stderr + fmt.Sprint(w.Pulls(), w.Issues()) + w.Git("log", "--all", "--patch")
		for _, token := range []string{sandbox.Token, secret.GitBasic(sandbox.Token), hubToken} {
			if strings.Contains(everything, token) {
				t.Errorf("a failure of %s shows %s:\n%s", place, token, o.stderr)
			}
		}
	}
}

func TestNoTokenLeavesItsHost(t *testing.T) {
	slow(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("%s went elsewhere with a credential", r.URL)
		}
		http.NotFound(rw, r)
	}))
	defer elsewhere.Close()
	away := strings.Replace(elsewhere.URL, "127.0.0.1", "localhost", 1)
	for _, base := range []string{away, elsewhere.URL} {
		redirect := sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(rw, r, base+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		})
		link := sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
			rw.Header().Set("Link", "<"+base+r.URL.Path+`?page=2>; rel="next"`)
			next.ServeHTTP(rw, r)
		})
		for _, fault := range []sandbox.Fault{redirect, redirect.On("/tags"), redirect.On("/manifests/"), redirect.On("POST"), redirect.When(sandbox.IsWrite), link} {
			for _, service := range []sandbox.Service{sandbox.GitHubAPI, sandbox.GitServer, sandbox.RegistryAPI, sandbox.HubAPI} {
				w := simpleWorld(t).overHTTP()
				w.variables["DOCKERHUB_USERNAME"], w.variables["DOCKERHUB_TOKEN"] = "someone", "dckr_pat_made-up-0123"
				w.Inject(fault, service)
				w.execute(t.Context(), "run")
			}
		}
	}
}

func TestTheWorkflowsOwnTokenIsWarnedOf(t *testing.T) {
	t.Parallel()
	w := simpleWorld(t)
	same(t, "", w.call(0, "run --dry-run").stderr)
	w.variables["IMAGEBUMP_TOKEN_KIND"] = "workflow"
	contains(t, w.call(0, "run --dry-run").stderr, "starts no workflow")
}

func TestForeignTextStaysText(t *testing.T) {
	slow(t)
	keys := []string{"--upload-pack=touch x", "::error::boom ##[error]x", "a: b # c", "\x1b[2J\nnew line", "@alice `|` [x](y)", "../..lock.", "$(id) 中文", "true"}
	var recipes string
	for _, key := range keys {
		recipes += fmt.Sprintf("%q: {image: '%s:v0.20.0', runner: h200}\n", key, vllm)
	}
	w := newWorld(t, twoImages, recipes, noCanary+"limits: {per-sku: 10}")
	for _, format := range []string{"table", "markdown"} {
		for line := range strings.Lines(w.execute(t.Context(), "report", "--format", format).stdout) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || strings.Contains(line, "\x1b") {
				t.Errorf("the %s has the live line %q", format, line)
			}
		}
	}
	w.call(0, "run")
	same(t, len(keys), len(w.openPulls()))
	for _, p := range w.openPulls() {
		w.wantFinished(p)
		w.inCheckout("fetch", "--quiet")
		w.inCheckout("checkout", "--quiet", "--detach", p.Head)
		same(t, 0, len(w.call(0, "check --base origin/main").Findings))
	}
	w.writesNothing("run")
}
