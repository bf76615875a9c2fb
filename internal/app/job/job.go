// Package job joins the parts into what each command does: files → recipes →
// plan → changes → actions. It prints nothing.
package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/app/config"
	"github.com/imagebump/imagebump/internal/base/clock"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
	"github.com/imagebump/imagebump/internal/base/upstream"
	"github.com/imagebump/imagebump/registry"
)

// A Job is the settings that all commands share. It keeps nothing between calls.
type Job struct {
	Dir        string
	ConfigPath string   // Empty for the repository's own.
	Include    []string // Beside the config's.
	Registry   registry.Options
	SourceURL  string // Where the engines' repositories lie, or "off".
	CacheDir   string // Empty for none.
	GitHub     GitHub
	Log        *slog.Logger
	Clock      clock.Clock // The machine's when nil.
}

// Now is the time on the job's clock.
func (j Job) Now() time.Time { return clock.OrSystem(j.Clock).Now() }

// A Failure is the fault of something outside: a look-up, a write or a token.
// Every other error of this package is a fault of the usage, the config or the input.
type Failure struct{ Err error }

func (f Failure) Error() string { return f.Err.Error() }
func (f Failure) Unwrap() error { return f.Err }

func failure(err error) error {
	if err == nil {
		return nil
	}
	return Failure{err}
}

// A Result is what was found, and what was done about it or would be.
type Result struct {
	Preset       string
	Plain        bool                      // Its pins are no recipes.
	Details      map[string]bumper.Details // By key.
	Recipes      []bumper.Result
	PullRequests []gitops.Outcome
	Dashboard    string        // Its URL.
	Files        []bumper.File // Only when asked for, or written.
	Applied      bool          // False for a plan.
}

func (s session) result(plan *bumper.Plan) Result {
	r := Result{Preset: s.Preset, Plain: s.Rules.Plain, Recipes: plan.Recipes, Details: map[string]bumper.Details{}}
	for _, recipe := range plan.Recipes {
		r.Details[recipe.Key] = plan.Details(recipe.Key)
	}
	return r
}

// Noun is what the output calls a pin.
func (r Result) Noun() string { return text.Noun(r.Plain) }

// Count returns how many recipes have a status.
func (r Result) Count(status bumper.Status) (n int) {
	for _, recipe := range r.Recipes {
		if recipe.Status == status {
			n++
		}
	}
	return n
}

// DeadPins returns how many recipes are on a tag that is gone.
func (r Result) DeadPins() (n int) {
	for _, recipe := range r.Recipes {
		if recipe.Missing {
			n++
		}
	}
	return n
}

// failure returns the first look-up or action that failed, or nil.
func (r Result) failure() error {
	var failed []string
	for _, o := range r.PullRequests {
		if o.Error != "" {
			failed = append(failed, o.Family+": "+o.Error)
		}
	}
	for _, recipe := range r.Recipes {
		if recipe.Status == bumper.StatusUnknown && !slices.Contains(failed, recipe.Message) {
			failed = append(failed, recipe.Message)
		}
	}
	if o, found := lists.Find(r.PullRequests, func(o gitops.Outcome) bool { return o.Reason == gitops.ReasonUnknown }); found && len(failed) == 0 {
		failed = append(failed, o.Family+": "+o.Message+"; run again later")
	}
	switch len(failed) {
	case 0:
		return nil
	case 1:
		return Failure{errors.New(failed[0])}
	}
	return Failure{fmt.Errorf("%s (and %d more, listed in the output)", failed[0], len(failed)-1)}
}

// A session is one state of the repository, read, and one look at the registries.
type session struct {
	config.Config
	tree     *bumper.Tree
	registry *registry.Client
	close    func()
	// reload reads a later state of the base branch. Nil for a work tree.
	reload func(base, root fs.FS) (*bumper.Tree, error)
}

func (j Job) newSession(fsys fs.FS, c config.Config) (s session, err error) {
	s.Config = c
	if s.registry, err = j.newRegistry(); err == nil {
		s.close, err = j.withSource(&s.Rules)
	}
	if err == nil {
		s.tree, err = bumper.Load(fsys, s.Rules)
	}
	if err != nil {
		return s, err
	}
	for _, warning := range s.tree.Warnings() {
		j.Log.Warn(warning)
	}
	return s, nil
}

// withSource lets the rules read the engines' source, until done is called.
func (j Job) withSource(rules *bumper.Rules) (done func(), err error) {
	if j.SourceURL == "off" {
		return func() {}, nil
	}
	reader, err := upstream.New(j.SourceURL, j.CacheDir, clock.OrSystem(j.Clock))
	if err != nil {
		return nil, err
	}
	rules.Preflight.Source = reader
	return reader.Close, nil
}

func (j Job) newRegistry() (*registry.Client, error) {
	j.Registry.Log, j.Registry.Clock = j.Log, j.Clock
	return registry.New(j.Registry)
}

func (j Job) openWorkTree(ctx context.Context) (session, error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return session{}, err
	}
	c, err := j.readConfig(folder, folder)
	if err != nil {
		return session{}, err
	}
	return j.newSession(folder.Files, c)
}

// A Report says what to plan.
type Report struct {
	Filter    []string
	WithFiles bool
}

// Report plans the work tree, as if it had no pull requests yet.
func (j Job) Report(ctx context.Context, r Report) (Result, error) {
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return Result{}, err
	}
	defer s.close()
	j.Log.Info("looking up images")
	plan, err := s.tree.Plan(ctx, s.registry, j.Now(), r.Filter...)
	if err != nil {
		return Result{}, err
	}
	result := s.result(plan)
	result.PullRequests = s.preview(ctx, plan, s.Policy)
	if r.WithFiles {
		if result.Files, err = j.warned(plan.Files()); err != nil {
			return Result{}, err
		}
	}
	return result, result.failure()
}

// warned logs what is amiss with the files of a change.
func (j Job) warned(files []bumper.File, err error) ([]bumper.File, error) {
	for _, file := range files {
		if file.Warning != "" {
			j.Log.Warn(file.Warning)
		}
	}
	return files, err
}

// Explain gives the reasons for one recipe of the work tree.
func (j Job) Explain(ctx context.Context, key string) (bumper.Explanation, error) {
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return bumper.Explanation{}, err
	}
	defer s.close()
	e, err := s.tree.Explain(ctx, s.registry, j.Now(), key)
	if err != nil {
		return e, err
	}
	return e, Result{Recipes: []bumper.Result{e.Recipe}}.failure()
}
