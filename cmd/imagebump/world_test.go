package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const (
	master    = "configs/a-master.yaml"
	changelog = "perf-changelog.yaml"
	settings  = ".github/imagebump.yaml"
	oldEntry  = "- config-keys:\n    - old\n  description:\n    - \"An old entry\"\n  pr-link: PRLINK_PLACEHOLDER\n"

	vllm       = "vllm/vllm-openai"
	twoImages  = vllm + ":v0.20.0 60\n" + vllm + ":v0.21.0 30\n"
	noCanary   = "sweep: {canary: false}\n"
	clusterLog = "2026-09-06T12:00:00.0Z starting\n2026-09-06T12:00:01.0Z write: No space left on device\n"
	engineLog  = "error: unrecognized arguments: --old-flag\n"
)

var must = sandboxtest.Must

// recipe spells one on a vLLM tag. Its key up to the first dash is its model.
func recipe(key, runner, tag string) string {
	model, _, _ := strings.Cut(key, "-")
	return fmt.Sprintf("%s:\n  image: %s:%s\n  model-prefix: %s\n  runner: %s\n\n", key, vllm, tag, model, runner)
}

// A world is a sandbox and a checkout, in which commands run within the test's process.
type world struct {
	testing.TB
	*sandbox.Sandbox
	*sandbox.GitHub
	dir       string
	variables map[string]string
}

func newWorld(t testing.TB, images, recipes, config string) *world {
	return worldOf(t, sandboxtest.New(t, images), sandbox.Files{master: recipes, changelog: oldEntry, settings: config})
}

// simpleWorld has one recipe with one update.
func simpleWorld(t testing.TB) *world {
	return newWorld(t, twoImages, recipe("a", "h200", "v0.20.0"), "")
}

func worldOf(t testing.TB, box *sandbox.Sandbox, files sandbox.Files) *world {
	sandboxtest.Host(t, box, files)
	w := &world{t, box, box.GitHub, filepath.Join(t.TempDir(), "checkout"), box.Env()}
	w.Git("clone", "--quiet", w.Path(), w.dir)
	return w
}

// overHTTP makes git's traffic pass the request log and the faults.
func (w *world) overHTTP() *world {
	w.inCheckout("remote", "set-url", "origin", w.CloneURL())
	return w
}

func (w *world) inCheckout(args ...string) string {
	return w.Git(append([]string{"-C", w.dir}, args...)...)
}

// An output is what a command printed, and its JSON if it was asked for that.
type output struct {
	code           int
	stdout, stderr string

	Recipes      []bumper.Result
	PullRequests []gitops.Outcome `json:"pull_requests"`
	Findings     []bumper.Finding
}

func (w *world) execute(ctx context.Context, args ...string) (o output) {
	var stdout, stderr strings.Builder
	e := env{getenv: func(name string) string { return w.variables[name] }, stdout: stream{Writer: &stdout}, stderr: stream{Writer: &stderr}, clock: w.Clock}
	o.code = execute(ctx, e, append(slices.Clone(args), "--dir", w.dir))
	o.stdout, o.stderr = stdout.String(), stderr.String()
	if slices.Contains(args, "json") && o.stdout != "" {
		if err := json.Unmarshal([]byte(o.stdout), &o); err != nil {
			w.Errorf("%v in:\n%s", err, o.stdout)
		}
	}
	return o
}

// call runs a command line with JSON output, and wants an exit code.
func (w *world) call(code int, line string) output {
	w.Helper()
	o := w.execute(w.Context(), append(strings.Fields(line), "--format", "json")...)
	if o.code != code {
		w.Fatalf("%s exits %d, want %d\n%s%.3000s", line, o.code, code, o.stderr, o.stdout)
	}
	return o
}

// actions spells each outcome as "first-key action reason", or without a key by its branch.
func (o output) actions() (all []string) {
	for _, p := range o.PullRequests {
		all = append(all, fmt.Sprintf("%s %s %s", append(p.Keys, p.Branch)[0], p.Action, p.Reason))
	}
	return all
}

// run wants these actions of a dry run, which must write nothing, and then of a
// real one. A run after that must write nothing either.
func (w *world) run(want ...string) output {
	w.Helper()
	same(w, want, w.writesNothing("run --dry-run").actions())
	o := w.call(0, "run")
	same(w, want, o.actions())
	w.writesNothing("run")
	return o
}

func (w *world) writesNothing(line string) output {
	w.Helper()
	refs := w.Refs()
	w.Requests()
	o := w.call(0, line)
	if writes := w.writes(); len(writes) > 0 || w.Refs() != refs {
		w.Errorf("%s wrote %q, or pushed; it did %q", line, writes, o.actions())
	}
	return o
}

// writes returns those since the last look at the request log.
func (w *world) writes() (all []string) {
	for _, r := range w.Requests() {
		if r.Write {
			all = append(all, r.Method+" "+filepath.Base(r.Path))
		}
	}
	return all
}

// writesBesideTheBoard leaves the dashboard out, which tells of each failure.
func (w *world) writesBesideTheBoard() []string {
	return slices.DeleteFunc(w.writes(), func(write string) bool { return len(w.Issues()) > 0 && write == fmt.Sprint("PATCH ", w.board().Number) })
}

func (w *world) pull(number int) sandbox.Issue {
	w.Helper()
	for _, p := range w.Pulls() {
		if p.Number == number {
			return p
		}
	}
	w.Fatalf("there is no pull request %d", number)
	return sandbox.Issue{}
}

func (w *world) openPulls() []sandbox.Issue {
	return slices.DeleteFunc(w.Pulls(), func(p sandbox.Issue) bool { return !p.Open || p.Author != sandbox.Bot })
}

func (w *world) release(tag string) {
	w.Registry.Push(vllm, tag, w.Clock.Now().AddDate(0, 0, -2), "amd64", "arm64")
}

// appendEntry makes every open pull request conflict.
func (w *world) appendEntry() {
	w.Commit(sandbox.Main, "Append an entry", sandbox.Files{changelog: w.Read(sandbox.Main, changelog) + "\n" + strings.Replace(oldEntry, "PRLINK_PLACEHOLDER", "XXX", 1)})
}

// neverSwept opens the pull requests that are due, and loses their labels' runs.
func (w *world) neverSwept(line string) {
	w.Helper()
	w.LosesLabelRuns = true
	w.call(0, line)
	w.LosesLabelRuns = false
	w.Clock.Advance(11 * time.Minute) // Until then, it may yet show.
}

// opened has had its first run.
func opened(w *world) *world {
	w.call(0, "run")
	return w
}

// swept has had the sweep of its first pull request end.
func swept(state sandbox.State, w *world) *world {
	opened(w).EndSweep(1, state, "", measured("a", "v0.21.0", 100))
	return w
}

// outdated gives the open pull request a conflict and a successor.
func outdated(w *world) *world {
	w.appendEntry()
	w.release("v0.22.0")
	return w
}

// wantFinished wants the base's changelog and one entry with the pull request's
// own URL, in one commit, on which exactly one sweep has started.
func (w *world) wantFinished(p sandbox.Issue) {
	w.Helper()
	added, isAppended := strings.CutPrefix(w.Read(p.Head, changelog), w.Read(sandbox.Main, changelog))
	if !isAppended || strings.Count(added, "config-keys") != 1 || !strings.HasSuffix(added, "  pr-link: "+w.PullURL(p.Number)+"\n") {
		w.Errorf("pull request %d adds to the changelog:\n%.600s", p.Number, added)
	}
	if sweeps := p.Sweeps(); len(sweeps) != 1 || sweeps[0].State != sandbox.Running || sweeps[0].Commit != p.Head {
		w.Errorf("pull request %d at %s has the sweeps %+v", p.Number, p.Head, sweeps)
	}
	same(w, "1\n", w.Git("rev-list", "--count", sandbox.Main+".."+p.Head))
}

func same[T any](t testing.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func readFile(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

func writeFiles(t testing.TB, dir string, files sandbox.Files) {
	for path, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, path), []byte(content), 0o644))
	}
}
