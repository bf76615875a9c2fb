package job

import (
	"errors"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
)

// A Result is what was found, and what was done about it or would be.
type Result struct {
	Preset    string
	Plain     bool                      // Its pins are no recipes.
	SourceOff bool                      // No flag was checked.
	Details   map[string]bumper.Details // By key.
	// WithCoverage has a key's details and its coverage, for which it may read the launches.
	WithCoverage func(key string) bumper.Details
	Recipes      []bumper.Result
	PullRequests []gitops.Outcome
	Dashboard    string        // Its URL.
	Files        []bumper.File // Only when asked for, or written.
	Applied      bool          // False for a plan.
}

func (s session) result(plan *bumper.Plan) Result {
	r := Result{Preset: s.Preset, Plain: s.Rules.Plain, SourceOff: s.Rules.Preflight.Source == nil, Recipes: plan.Recipes, Details: map[string]bumper.Details{}}
	r.WithCoverage = plan.WithCoverage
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
	if o, found := lists.Find(r.PullRequests, func(o gitops.Outcome) bool { return o.Reason == string(reason.Unknown) }); found && len(failed) == 0 {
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
