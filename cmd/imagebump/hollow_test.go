package main

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
)

// standstills are states in which one fact keeps the bot from writing.
var standstills = map[string]func(*testing.T) *world{
	"a decline": func(t *testing.T) *world {
		w := opened(simpleWorld(t))
		w.Decline(1)
		return w
	},
	"a decline without its branch": func(t *testing.T) *world {
		w := opened(simpleWorld(t))
		w.Decline(1)
		w.Git("branch", "--delete", "--force", w.pull(1).Branch)
		return w
	},
	"a declined nightly without its branch": func(t *testing.T) *world {
		w := opened(newWorld(t, vllm+":"+nightly(1)+" 20\n"+vllm+":"+nightly(2)+" 3", recipe("a", "h200", nightly(1)), ""))
		w.Decline(1)
		w.Git("branch", "--delete", "--force", w.pull(1).Branch)
		w.release(nightly(3))
		return w
	},
	"a revert": func(t *testing.T) *world {
		w := opened(simpleWorld(t))
		w.Merge(1)
		w.Commit(sandbox.Main, "Revert", sandbox.Files{master: recipe("a", "h200", "v0.20.0")})
		return w
	},
	"a running sweep":                        func(t *testing.T) *world { return outdated(opened(simpleWorld(t))) },
	"a green sweep":                          func(t *testing.T) *world { return outdated(swept(sandbox.Green, simpleWorld(t))) },
	"a stopped sweep":                        func(t *testing.T) *world { return outdated(swept(sandbox.Cancelled, simpleWorld(t))) },
	"a green sweep that could be relabelled": func(t *testing.T) *world { return swept(sandbox.Green, simpleWorld(t)) },
	"a diagnosis":                            func(t *testing.T) *world { return failedWorld(t, "") },
	"a retry that was used": func(t *testing.T) *world {
		w := opened(failedWorld(t, oneRetry))
		w.EndSweep(1, sandbox.Failed, clusterLog)
		return w
	},
	"a regressed canary": func(t *testing.T) *world {
		w := withBaseline(t, "", measured("a", "v0.20.0", 100))
		w.EndSweep(2, sandbox.Green, "", measured("a", "v0.21.0", 80))
		return w
	},
	"a reopening": func(t *testing.T) *world {
		w := simpleWorld(t)
		w.neverSwept("run")
		w.Decline(1)
		w.Reopen(1)
		return outdated(w)
	},
	"a label that a person took off": func(t *testing.T) *world {
		w := simpleWorld(t)
		w.neverSwept("run")
		w.SetLabels(1)
		return w
	},
	"a person's commit": func(t *testing.T) *world {
		w := opened(simpleWorld(t))
		w.Commit(w.pull(1).Branch, "Fix a flag", sandbox.Files{"fix": "x"})
		return outdated(w)
	},
	"somebody's same bump": func(t *testing.T) *world {
		w := simpleWorld(t)
		w.Propose("bump", "", sandbox.Files{master: recipe("a", "h200", "v0.21.0")})
		return w
	},
	"the budget": func(t *testing.T) *world {
		w := newWorld(t, twoImages+vllm+":"+nightly(1)+" 20\n"+vllm+":"+nightly(2)+" 3", recipe("a", "h200", "v0.20.0")+recipe("b", "b200", nightly(1)), "limits: {open: 1}")
		w.Propose("topic", "", nil)
		return w
	},
	"the canary": func(t *testing.T) *world {
		return newWorld(t, twoImages, recipe("a", "h200", "v0.20.0")+recipe("b", "h200", "v0.20.0"), "")
	},
}

var apis = []sandbox.Service{sandbox.GitHubAPI, sandbox.RegistryAPI, sandbox.HubAPI}

// reads counts what a run asks for, by path.
func (w *world) reads() map[string]int64 {
	w.Requests()
	w.call(0, "run")
	counts := map[string]int64{}
	for _, r := range w.Requests() {
		if r.Method == http.MethodGet && slices.Contains(apis, r.Service) && r.Path != "/v2/" && r.Path != "/token" {
			counts[r.Path]++
		}
	}
	return counts
}

// unwitnessed reports whether nothing but a list itself could tell what it lacks.
// Such a list is read twice, and then believed.
func unwitnessed(standstill, path string) bool {
	list := filepath.Base(path)
	return list == "issues" || list == "comments" || list == "events" && standstill == "a label that a person took off"
}

func TestNoHollowAnswerLeadsToAWrite(t *testing.T) {
	slow(t)
	for name, prepare := range standstills {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := opened(prepare(t))
			w.Clock.Advance(2 * time.Hour)
			refs := w.Refs()
			for path, count := range w.reads() {
				faults := map[string]sandbox.Fault{"null": sandbox.Answer("null"), "{}": sandbox.Answer("{}")}
				for n := range count {
					faults[fmt.Sprint("empty list number ", n+1)] = sandbox.Hollow().Times(1).After(n)
				}
				if !unwitnessed(name, path) {
					faults["only empty lists"] = sandbox.Hollow()
				}
				for kind, fault := range faults {
					heal := w.Inject(fault.When(func(r *http.Request) bool { return r.URL.Path == path }), apis...)
					o := w.execute(t.Context(), "run", "--format", "json")
					heal()
					if writes := w.writesBesideTheBoard(); len(writes) > 0 || w.Refs() != refs {
						t.Fatalf("after %s for %s, the run does %q and writes %q", kind, path, o.actions(), writes)
					}
				}
			}
		})
	}
}

func TestTheClosedListIsReadAgainWhereGitHidesPullRequests(t *testing.T) {
	slow(t)
	w := opened(standstills["a declined nightly without its branch"](t))
	w.Git("config", "uploadpack.hideRefs", "refs/pull")
	w.Inject(sandbox.Hollow().Times(1).When(func(r *http.Request) bool { return r.URL.Query().Get("state") == "closed" }), sandbox.GitHubAPI)
	same(t, []string{"a wait resting"}, w.writesNothing("run").actions())
}
