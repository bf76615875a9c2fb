package decide

import (
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A Policy says how pull requests are opened and looked after. It comes from the config and its preset.
type Policy struct {
	Limits
	sweep.Rules

	OtherLabels  []string            // Patterns of further labels that start a sweep.
	DraftsSweep  bool                // A labelled draft starts a sweep too.
	Signatures   []verdict.Signature // Tried before the built-in ones.
	RebuildGreen bool                // A green pull request that conflicts is made again, since its checks are cheap.
	Retries      int                 // Of a sweep that the cluster made fail.

	Results        []string // Patterns of the artifacts with results. Without any, no sweep gets a verdict.
	Published      string   // The URL of InferenceX's results API, as the last source of a baseline.
	Regression     verdict.Limits
	UseCommand     string   // What a maintainer comments, before a run's number, to merge with its results.
	UnusableLabels []string // A run with one of these cannot be reused for a merge.

	Labels    []string
	Reviewers []string // People, and teams as organisation/team.
	Draft     bool
	Voice     text.Voice // Of comments.
}

// limitsAt completes the limits for one run. A draft that starts no sweep can be no canary.
func (p Policy) limitsAt(now time.Time) Limits {
	limits := p.Limits
	limits.now, limits.opensDormant = now, p.Draft && !p.DraftsSweep
	limits.Canary = limits.Canary && !limits.opensDormant
	return limits
}

// A Job is one pass over a repository.
type Job struct {
	Source    bump.Source
	Policy    Policy
	DryRun    bool     // Decide the same, and write nothing.
	Alongside bool     // Open a pull request even where somebody else's changes the same image.
	Ticked    []string // The dashboard's boxes that people have ticked.

	// Dashboard, if there is one, has the pause looked at again before each write that starts or ends a sweep.
	// It holds the edit that has started this run, which may be zero.
	Dashboard *dashboard.Edit
}

// IsLabelled reports whether one of the labels starts a sweep.
func (p Policy) IsLabelled(labels []string) bool { return len(p.SweepLabels(labels)) > 0 }

// SweepLabels returns those of the labels that start a sweep.
func (p Policy) SweepLabels(labels []string) []string {
	return lists.Where(labels, func(label string) bool {
		equal := func(other string) bool { return strings.EqualFold(other, label) }
		isOursToAdd := slices.ContainsFunc(p.Labels, equal)
		return equal(p.SweepLabel) || !isOursToAdd && matchesAny(p.OtherLabels, label)
	})
}

// HasResults reports whether an artifact of this name holds results.
func (p Policy) HasResults(artifact string) bool { return matchesAny(p.Results, artifact) }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return text.Matches(strings.ToLower(pattern), strings.ToLower(name))
	})
}
