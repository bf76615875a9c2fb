package decide

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A Policy is gitops.Policy, sorted by who reads it. That type explains each field.
type Policy struct {
	Limits     Limits // Without its time.
	Checks     sweep.Rules
	Regression verdict.Limits
	Voice      text.Voice
	Signatures []verdict.Signature

	SweepLabel     string
	OtherLabels    []string
	UnusableLabels []string
	Labels         []string
	Reviewers      []string

	Draft, DraftsSweep bool
	RebuildGreen       bool
	Retries            int
	Results            []string
	Published          string
	UseCommand         string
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
