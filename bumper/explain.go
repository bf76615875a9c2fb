package bumper

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
)

// An Explanation is how the scheduled choice for one recipe came about.
type Explanation struct {
	Recipe     Result      `json:"recipe"`
	Platform   string      `json:"platform"` // Empty for an unknown runner.
	GPU        string      `json:"gpu"`
	Kind       string      `json:"kind"`
	Stream     string      `json:"stream"` // A nightly's stream, or a release's variant.
	Toolkit    string      `json:"toolkit"`
	PinPushed  time.Time   `json:"pin_pushed,omitzero"`
	Companions []string    `json:"companions"`
	Candidates []Candidate `json:"candidates"`
	Launches   []Launch    `json:"launches"`
	Details
}

// A Candidate is a tag that was weighed.
type Candidate struct {
	Tag    string `json:"tag"`
	Chosen bool   `json:"chosen"`
	Why    string `json:"why"`
}

// Explain makes the choice of [Tree.Plan] for one recipe, and keeps the reasons.
func (t *Tree) Explain(ctx context.Context, reg Registry, now time.Time, key string) (Explanation, error) {
	subject, found := lists.Find(t.pins, func(p *repo.Pin) bool { return strings.EqualFold(p.Key, key) })
	if !found {
		return Explanation{}, repo.NoMatch("whole key", []string{key}, t.keys)
	}
	p := t.planner(reg, now)
	plan, err := p.plan(ctx, gate.MayBeTied(p.gates, subject), p.schedule())
	if err != nil {
		return Explanation{}, err
	}
	m := plan.moves[subject.Key]
	e := Explanation{GPU: m.From.Machine.GPU, Platform: strings.Join(m.From.Machine.Platforms(), ", "), Companions: []string{}, Candidates: []Candidate{}}
	for _, link := range subject.Links {
		e.Companions = append(e.Companions, link.Path)
	}
	if home := m.From.Product; home != nil && m.Status != choose.Unknown {
		m.From, _ = p.survey.Describe(ctx, m.From) // The age is a courtesy; the choice stands without it.
		e.Kind, e.Stream, e.PinPushed = m.From.Kind.String(), m.From.Stream, m.From.Time()
		if m.From.Kind == tag.Release && !m.From.IsGeneric {
			e.Stream = strings.Trim(m.From.Variant.String()+"-"+m.From.Stream, "-")
		}
		if m.From.Kind == tag.Release || m.From.Variant.Toolkit != "" { // A bare nightly's depends on its day.
			e.Toolkit = home.LineHad(m.From.Variant, m.From.Version)
		}
		if m.FromCUDA != "" {
			e.Toolkit = "CUDA " + m.FromCUDA
		}
		if m.To != nil {
			e.Candidates = append(e.Candidates, Candidate{m.To.Name, true, "is the newest usable tag, and its manifest has " + e.Platform})
		}
		for _, lost := range slices.Concat(m.Lost, p.survey.RunnersUp(ctx, m.Choice)) {
			e.Candidates = append(e.Candidates, Candidate{Tag: lost.Tag, Why: lost.Why})
		}
	}
	e.Launches = []Launch{}
	for _, l := range subject.Launches() {
		if l.Engine != "" || len(l.Gaps) == 0 {
			var unchecked []site.Site
			if version, hasEngine := p.gates.Preflight.VersionOf(subject); hasEngine && l.Engine != "" && !p.gates.Preflight.Off {
				unchecked = lint.Unchecked(ctx, version, l)
			}
			e.Launches = append(e.Launches, launchOf(l, unchecked))
		}
	}
	e.Recipe, e.Details = resultOf(m), plan.WithCoverage(subject.Key)
	return e, nil
}

// KeysIn returns those of the pins that a file has, or helps to start.
func (t *Tree) KeysIn(path string) []string {
	own := lists.Where(t.pins, func(p *repo.Pin) bool { return p.Place().Path == path })
	return lists.Add(repo.Keys(own), repo.Keys(repo.Using(t.pins, []string{path}))...)
}
