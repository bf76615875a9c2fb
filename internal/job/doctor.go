package job

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// A Health is how one assumption held.
type Health string

// The results of an examination.
const (
	Healthy  Health = "ok"
	Doubtful Health = "warning"
	Broken   Health = "failure"
)

// An Examination is one line of the doctor's.
type Examination struct {
	Name    string `json:"name"`
	Status  Health `json:"status"`
	Message string `json:"message"`
	Cure    string `json:"cure,omitempty"`
}

// A Doctor tries our assumptions on a real repository, and writes nothing.
type Doctor struct {
	TokenKind string // "workflow" when the token is known to be a workflow's own.
}

// Do returns one line for each assumption.
func (d Doctor) Do(ctx context.Context, j Job) ([]Examination, error) {
	if err := j.checkDir(); err != nil {
		return nil, err
	}
	s, plan, lines := examinePins(ctx, j)
	lines = append(lines, examineGitHub(ctx, j, s.Policy, sampleOf(plan), d.TokenKind)...)
	if broken := len(lists.Where(lines, func(e Examination) bool { return e.Status == Broken })); broken > 0 {
		return lines, Failure{fmt.Errorf("the doctor found %s", text.Count(broken, "failure"))}
	}
	return lines, ctx.Err()
}

func healthy(name, format string, args ...any) Examination {
	return Examination{Name: name, Status: Healthy, Message: fmt.Sprintf(format, args...)}
}

// broken needs no cure of its own, since every error ends in one.
func broken(name string, err error) Examination {
	return Examination{Name: name, Status: Broken, Message: err.Error()}
}

func examinePins(ctx context.Context, j Job) (session, *bumper.Plan, []Examination) {
	j.Log = slog.New(slog.DiscardHandler) // Its warnings become lines.
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return s, nil, []Examination{broken("pins", err)}
	}
	defer s.close()
	plan, err := s.tree.Plan(ctx, s.registry, j.Now())
	if err != nil {
		return s, nil, []Examination{broken("pins", err)}
	}
	r := Result{Recipes: plan.Recipes}
	tracked := len(r.Recipes) - r.Count(bumper.StatusSkipped)
	lines := []Examination{healthy("pins", "preset %s; %s, of which %d tracked", s.Preset, text.Count(len(r.Recipes), "pin"), tracked)}
	if tracked == 0 {
		lines[0].Status, lines[0].Cure = Doubtful, "list their repositories under `images` in the config"
	}
	for _, warning := range s.tree.Warnings() {
		lines = append(lines, Examination{Name: "files", Status: Doubtful, Message: warning})
	}
	if stuck, found := lists.Find(r.Recipes, func(r bumper.Result) bool { return r.Reason == string(reason.UnknownRunner) }); found {
		lines = append(lines, Examination{Name: "runners", Status: Doubtful, Message: stuck.Message})
	}
	if err := j.tryChangelog(plan); err != nil {
		lines = append(lines, broken("edits", err))
	}
	lines = append(lines, examineCoverage(s.result(plan), s.Rules.Preflight.Required), examineSource(ctx, s.Rules.Preflight))
	lines = append(lines, examineFacts(ctx, s.Rules.Preflight.Source, s.result(plan))...)
	if err := r.failure(); err != nil {
		return s, plan, append(lines, broken("registry", err))
	}
	return s, plan, append(lines, healthy("registry", "it answered for every tracked pin, and %d could move", r.Count(bumper.StatusUpdate)))
}

func examineCoverage(r Result, isRequired bool) Examination {
	counts := map[string]int{}
	for _, recipe := range r.Recipes {
		if details := r.WithCoverage(recipe.Key); slices.Contains(engine.Engines, details.Engine) {
			counts[details.Coverage]++
		}
	}
	line := healthy("launches", "coverage is full for %s, partial for %d, and none for %d", text.Count(counts["full"], "pin"), counts["partial"], counts["none"])
	switch cure := "imagebump lint shows each gap, and how to close it"; {
	case counts["partial"]+counts["none"] == 0:
	case isRequired:
		line.Status, line.Cure = Doubtful, cure
	default:
		line.Message += "; " + cure
	}
	return line
}

func examineSource(ctx context.Context, preflight bumper.Preflight) Examination {
	if preflight.Source == nil {
		return healthy("source", "it is off, so flags are not checked")
	}
	if preflight.Source == (engine.Builtin{}) {
		return healthy("source", "only the built-in releases are read, so nightlies and later releases are not checked")
	}
	engines := []string{"vllm-project/vllm", "sgl-project/sglang"}
	if err := lists.Parallel(len(engines), len(engines), func(i int) error {
		_, err := preflight.Source.Tags(ctx, engines[i])
		return err
	}); err != nil {
		return Examination{"source", Doubtful, err.Error(), "check the network or --source-url; until then flags are not checked"}
	}
	return healthy("source", "the engines' repositories can be read")
}

// examineFacts says which of them can be read in the newest release of each engine that is pinned.
func examineFacts(ctx context.Context, source engine.Source, r Result) (lines []Examination) {
	for _, engine := range engine.Engines {
		if source == nil || !slices.ContainsFunc(r.Recipes, func(p bumper.Result) bool { return r.Details[p.Key].Engine == engine }) {
			continue
		}
		newest, err := bumper.Compare(ctx, source, engine, "latest", "latest")
		if err != nil { // The line about the source tells why.
			continue
		}
		var read, unread []string
		for _, fact := range newest.Facts {
			if fact.Why == "" {
				read = append(read, fact.Name)
			} else {
				unread = append(unread, fact.Name+" ("+fact.Why+")")
			}
		}
		line := healthy("facts", "in %s %s these can be read: %s", engine, newest.To, cmp.Or(strings.Join(read, ", "), "none"))
		if len(unread) > 0 {
			line.Status, line.Cure = Doubtful, "update imagebump; until then the analyzers that need those are skipped"
			line.Message += "; and these cannot: " + strings.Join(unread, ", ")
		}
		lines = append(lines, line)
	}
	return lines
}
