package sandbox

import (
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// What the GitHub is set up with.
const (
	Repository = "example/recipes"
	Main       = "main"
	Token      = "sandbox-token-4f9c2e71b8"
	AppID      = 4242
	SweepLabel = "full-sweep-fail-fast"

	Bot    = "imagebump[bot]" // Whoever writes through the API.
	Person = "maintainer"     // Whoever acts through the methods.
	Stale  = "github-actions[bot]"

	fullName = "Example/Recipes" // Names ignore case, and answers have the owner's spelling.
)

// A GitHub is one repository with its pull requests, issues and CI.
type GitHub struct {
	// Quirks. Set them between requests.
	HeadLag        int      // How many reads of a pull request still show its old head.
	LosesLabelRuns bool     // A label starts no sweep.
	DraftsSweep    bool     // A labelled draft starts one.
	NoWorkflow     bool     // Pull requests have only the checks of SetChecks.
	Rules          []string // The types of the rules that every branch is said to have.
	BaseRules      []string // Further ones, of Main alone.
	Patterns       []Pattern
	SignedBase     bool // Main's classic protection requires signed commits.
	NoChecksAPI    bool // As for a fine-grained personal token.
	NoTeams        bool // The token may not read the organisation's members.
	Queued         int  // Workflow runs of other work that wait for a runner.
	Stuck          int  // Runs that have been queued for a week.

	Retention    time.Duration // After it, checks and runs are deleted.
	ArtifactLife time.Duration

	clock          *Clock
	api, web, logs string
	repo           bare

	mu             sync.Mutex
	issues         []*Issue // By number, from 1.
	tokens         []string
	appKey         *rsa.PublicKey
	runs, comments int
	conflicting    map[[2]string]bool // By base and head.
	err            error              // The first failure of git.
}

const day = 24 * time.Hour

// A Pattern is a rule for the names, messages or addresses on every branch but Main.
type Pattern struct {
	Type, Operator, Text string
	Negate               bool
}

// An Issue is an issue or, with a Branch, a pull request.
type Issue struct {
	Number                   int
	Title, Body, Author      string
	Branch, Head             string
	Fork                     bool
	Open, Draft, Merged      bool
	Labels, Reviewers        []string
	Comments                 []Comment
	Events                   []Event
	Runs                     []Run
	Checks                   map[string]string // The conclusions of checks that are no sweep's, by name.
	Statuses                 map[string]string // The states of commit statuses, by context.
	Created, Updated, Closed time.Time
	ClosedBy                 string

	shownHead string
	lag       int
}

// A Comment is one on an issue.
type Comment struct {
	ID           int
	Author, Body string
	At           time.Time
}

// An Event is a label being put on or taken off, a closure or a reopening.
type Event struct {
	Kind, Label, Actor string
	At                 time.Time
}

// Host starts the GitHub, with its bare repository in dir and files as the first commit.
func (s *Sandbox) Host(dir string, files Files) error {
	g := &GitHub{clock: s.Clock, repo: bare{filepath.Join(dir, "origin.git")}, tokens: []string{Token}, conflicting: map[[2]string]bool{}}
	g.Retention, g.ArtifactLife = 90*day, 90*day
	if err := g.repo.create(); err != nil {
		return err
	}
	err := errors.Join(s.listen(GitHubAPI, g.routes()), s.listen(GitServer, http.HandlerFunc(g.serveGit)), s.listen(LogStore, g.store()))
	s.GitHub, g.api, g.web, g.logs = g, s.URL(GitHubAPI), s.URL(GitServer), s.URL(LogStore)
	g.Commit(Main, "Add the recipes", files)
	return errors.Join(err, g.Err())
}

// Path is the origin for a clone on disk.
func (g *GitHub) Path() string { return g.repo.dir }

// CloneURL is the origin for a clone over HTTP. Anybody may read; a push needs a token.
func (g *GitHub) CloneURL() string { return g.web + "/" + Repository + ".git" }

// PullURL is a pull request's address for people.
func (g *GitHub) PullURL(number int) string {
	return fmt.Sprintf("%s/%s/pull/%d", g.web, fullName, number)
}

// InstallApp lets the App with AppID and this key sign in.
func (g *GitHub) InstallApp(key *rsa.PublicKey) {
	defer g.as(Person)()
	g.appKey = key
}

// Err returns the first failure of the sandbox's own git commands.
func (g *GitHub) Err() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.err
}

func (g *GitHub) note(err error) {
	if g.err == nil {
		g.err = err
	}
}

// as takes the lock for somebody's action. Pushes that came before are the bot's.
func (g *GitHub) as(actor string) (done func()) {
	g.mu.Lock()
	g.notice(Bot)
	return func() {
		g.notice(actor)
		g.mu.Unlock()
	}
}

// notice makes the open pull requests follow their branches.
func (g *GitHub) notice(pusher string) {
	for _, p := range g.issues {
		if !p.Open || p.Branch == "" || p.Fork {
			continue
		}
		switch head := g.repo.ref("heads/" + p.Branch); head {
		case p.Head:
		case "", g.repo.ref("heads/" + Main):
			g.close(p, pusher)
		default:
			p.shownHead, p.lag, p.Head, p.Updated = p.Head, g.HeadLag, head, g.clock.Now()
			g.note(g.repo.setRef(fmt.Sprintf("pull/%d/head", p.Number), head))
			g.startRun(p, head, pusher)
		}
	}
}

func (g *GitHub) add(issue Issue) *Issue {
	issue.Number, issue.Open, issue.Created, issue.Updated = len(g.issues)+1, true, g.clock.Now(), g.clock.Now()
	g.issues = append(g.issues, &issue)
	if issue.Head != "" {
		g.note(g.repo.setRef(fmt.Sprintf("pull/%d/head", issue.Number), issue.Head))
	}
	return &issue
}

func (g *GitHub) close(issue *Issue, actor string) {
	issue.Open, issue.Closed, issue.Updated, issue.ClosedBy = false, g.clock.Now(), g.clock.Now(), actor
	issue.Events = append(issue.Events, Event{Kind: "closed", Actor: actor, At: g.clock.Now()})
	issue.cancelSweep(actor)
}

func (g *GitHub) setLabels(issue *Issue, actor string, labels []string) {
	old := issue.Labels
	issue.Labels = slices.Compact(slices.Sorted(slices.Values(labels)))
	for _, label := range old {
		if !slices.Contains(labels, label) {
			issue.Events = append(issue.Events, Event{"unlabeled", label, actor, g.clock.Now()})
			if label == SweepLabel {
				issue.cancelSweep(actor)
			}
		}
	}
	for _, label := range issue.Labels {
		if !slices.Contains(old, label) {
			issue.Events = append(issue.Events, Event{"labeled", label, actor, g.clock.Now()})
			if strings.Contains(label, "sweep") {
				g.startLabelRun(issue, actor)
			}
		}
	}
}

// conflicts also reports whether that had been computed before.
func (g *GitHub) conflicts(p *Issue) (conflicts, known bool) {
	base := g.repo.ref("heads/" + Main)
	key := [2]string{base, p.Head}
	if conflicts, known = g.conflicting[key]; known {
		return conflicts, true
	}
	fork, err := g.repo.forkOf(base, p.Head)
	g.note(err)
	g.conflicting[key] = fork != base && g.mergeOf(p, fork).conflicts
	return g.conflicting[key], false
}

func (g *GitHub) mergeOf(p *Issue, fork string) merge {
	m, err := g.repo.merge(g.repo.ref("heads/"+Main), fork, p.Head)
	g.note(err)
	return m
}

func (g *GitHub) serveGit(w http.ResponseWriter, r *http.Request) {
	_, token, signedIn := r.BasicAuth()
	g.mu.Lock()
	accepted := slices.Contains(g.tokens, token) && len(r.Header.Values("Authorization")) == 1
	g.mu.Unlock()
	if !accepted && (signedIn || strings.Contains(r.URL.String(), "git-receive-pack")) {
		w.Header().Set("WWW-Authenticate", `Basic realm="sandbox"`)
		http.Error(w, "the token "+token+" is refused", http.StatusUnauthorized)
		return
	}
	if IsWrite(r) {
		defer g.as(Bot)()
	}
	_, path, _ := strings.Cut(r.URL.Path, ".git")
	g.repo.serve(w, r, path)
}

// RefuseWorkflows takes from the token its permission to push workflow files.
func (g *GitHub) RefuseWorkflows() error {
	const hook = `#!/bin/sh
while read -r old new ref; do
  if git diff --name-only "main...$new" 2>/dev/null | grep -q '^.github/workflows/'; then
    echo 'refusing to allow a GitHub App to create or update workflow without workflows permission'
    exit 1
  fi
done
`
	hooks := filepath.Join(g.repo.dir, "hooks")
	return errors.Join(os.MkdirAll(hooks, 0o700), os.WriteFile(filepath.Join(hooks, "pre-receive"), []byte(hook), 0o700))
}
