package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/internal/secret"
)

const workflowToken = "ghs_the-workflows-own"

// A runner takes the script steps of action.yml as GitHub's would.
type runner struct {
	*world
	temp   string
	action struct {
		Inputs  map[string]struct{ Default string }
		Outputs map[string]struct{ Value string }
		Runs    struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

// run returns the action's log and outputs, and whether it passed.
func (r *runner) run(inputs map[string]string) (log string, outputs map[string]string, passed bool) {
	context := map[string]string{"github.token": workflowToken, "runner.temp": r.temp}
	evaluate := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(e string) string { return context[e[4:len(e)-3]] })
	}
	for name, input := range r.action.Inputs {
		if context["inputs."+name] = evaluate(input.Default); inputs[name] != "" {
			context["inputs."+name] = inputs[name]
		}
	}
	for _, step := range r.action.Runs.Steps {
		if expression.MatchString(step.Run) {
			r.Errorf("an expression is pasted into the script %q", step.Run)
		}
		file := filepath.Join(r.TempDir(), "outputs")
		cmd := exec.CommandContext(r.Context(), "bash", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "GITHUB_ACTIONS=true", "GITHUB_ACTION_PATH="+sandboxtest.Root(), "RUNNER_TEMP="+r.temp,
			"GITHUB_OUTPUT="+file, "GITHUB_STEP_SUMMARY="+filepath.Join(r.temp, "summary"), "GITHUB_EVENT_PATH=")
		for name, value := range r.variables {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		for name, value := range step.Env {
			if !strings.HasSuffix(name, "CACHE") && name != "CGO_ENABLED" { // This machine's caches stand in for the restored one.
				cmd.Env = append(cmd.Env, name+"="+evaluate(value))
			}
		}
		out, err := cmd.CombinedOutput()
		if log += string(out); err != nil {
			return log, nil, false
		}
		written, _ := os.ReadFile(file) // Not every step has outputs.
		for line := range strings.Lines(string(written)) {
			name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
			context["steps."+step.ID+".outputs."+name] = value
		}
	}
	outputs = map[string]string{}
	for name, output := range r.action.Outputs {
		if value := evaluate(output.Value); value != "" {
			outputs[name] = value
		}
	}
	return log, outputs, true
}

func TestTheAction(t *testing.T) {
	slow(t)
	r := newRunner(newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "b200", "v0.21.0"), ""))

	// As actions/checkout leaves it: shallow, detached, and with its own token.
	r.appendEntry()
	r.Propose("topic", "", sandbox.Files{"notes.md": "unrelated"})
	r.dir = filepath.Join(t.TempDir(), "workspace")
	r.Git("clone", "--quiet", "--depth=1", "file://"+r.Path(), r.dir)
	r.overHTTP().inCheckout("checkout", "--quiet", "--detach")
	r.inCheckout("config", "http."+r.URL(sandbox.GitServer)+"/.extraheader", "AUTHORIZATION: basic "+secret.GitBasic(workflowToken))
	r.appendEntry()

	log, outputs, passed := r.run(map[string]string{"command": "run", "token": sandbox.Token})
	if !passed {
		t.Fatal(log)
	}
	same(t, map[string]string{
		"updates": "1", "current": "1", "held": "0", "skipped": "0", "unknown": "0", "missing": "0", "opened": "1", "pull-requests": r.PullURL(2),
	}, outputs)
	r.wantFinished(r.pull(2))
	contains(t, readFile(t, r.temp, "summary"), "## 2 recipes: 1 to update", r.PullURL(2))
	requests := r.Requests()
	for _, request := range requests {
		if request.Service == sandbox.GitServer {
			same(t, []string{"Basic " + secret.GitBasic(sandbox.Token)}, request.Authorization)
		}
	}
	same(t, 2, sandboxtest.Count(requests, "POST", "git-receive-pack"))

	for _, c := range []struct {
		inputs map[string]string
		passes bool
		says   string
	}{
		{map[string]string{"filter": "*"}, true, "2 recipes"},
		{map[string]string{"filter": "--diff $(touch injected) `touch injected`; touch injected"}, false, "no recipe matches"},
		{map[string]string{"command": "check", "args": "--base HEAD"}, true, "No findings"},
		{map[string]string{"command": "bump", "token": sandbox.Token, "engine": "vllm", "target": "v0.20.0", "filter": "b", "args": "--allow-downgrade", "dry-run": "true"}, true, "1 pull request, which"},
		{map[string]string{"command": "bump", "engine": "vllm"}, false, "engine and target"},
		{map[string]string{"command": "run"}, false, "the workflow's own GITHUB_TOKEN"},
		{map[string]string{"command": "serve"}, false, "must be report, run, bump, check or doctor"},
	} {
		log, _, passed := r.run(c.inputs)
		same(t, c.passes, passed)
		contains(t, log, c.says)
	}
	same(t, "", r.inCheckout("status", "--porcelain"))
	same(t, 1, len(r.openPulls()))
}

func newRunner(w *world) *runner {
	r := &runner{world: w, temp: w.TempDir()}
	must(w, yaml.Unmarshal([]byte(readFile(w, sandboxtest.Root(), "action.yml")), &r.action))
	delete(r.variables, "GITHUB_TOKEN")
	return r
}

// thinClones are the checkouts that actions/checkout makes.
var thinClones = []string{"--depth=1", "--filter=blob:none"}

// cloneThinly replaces the checkout by one over HTTP with protocol v2.
func (w *world) cloneThinly(flag, url string) {
	w.dir = filepath.Join(w.TempDir(), "workspace")
	w.Git("-c", "protocol.version=2", "clone", "--quiet", flag, url, w.dir)
	same(w, "true", strings.TrimSpace(w.inCheckout(map[string][]string{
		thinClones[0]: {"rev-parse", "--is-shallow-repository"}, thinClones[1]: {"config", "remote.origin.promisor"},
	}[flag]...)))
}

func TestTheActionOnFirstContact(t *testing.T) {
	slow(t)
	for _, flag := range thinClones {
		r := newRunner(todaysWorld(t, recipe("a", "h200", "v0.20.0"), ""))
		r.Commit(sandbox.Main, "Add notes", sandbox.Files{"notes.md": "unrelated"})
		r.cloneThinly(flag, r.CloneURL())
		for _, opened := range []string{"1", "0"} {
			r.Requests()
			log, outputs, _ := r.run(map[string]string{"command": "run", "token": sandbox.Token})
			if writes := r.writes(); outputs["opened"] != opened || opened == "0" && len(writes) > 0 {
				t.Fatalf("after %s, it wrote %q:\n%s", flag, writes, log)
			}
		}
	}
}
