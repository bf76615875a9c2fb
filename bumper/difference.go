package bumper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// Differences are what changed between two versions of an engine.
type Differences struct {
	Engine  string       `json:"engine"`
	From    string       `json:"from"`
	To      string       `json:"to"`
	Changes []Difference `json:"changes"`
	Facts   []Analyzer   `json:"facts"` // Each kind that was compared, or why it could not be.
}

// A Difference is one change.
type Difference struct {
	Weight   string   `json:"weight"` // "breaks", "silent" or "other"
	Kind     string   `json:"kind"`   // "flag", "name", "variable", "default", "model", "cuda", "gpu", "package" or "dependency"
	Name     string   `json:"name"`
	Message  string   `json:"message"` // It follows the name.
	Evidence string   `json:"evidence,omitempty"`
	Keys     []string `json:"keys,omitempty"` // The pins that it concerns, if any were asked about.

	found engine.Difference
}

// Compare reads two versions of "vllm" or "sglang". Each is a release, a commit or "latest".
func Compare(ctx context.Context, source engine.Source, engineName, from, to string) (Differences, error) {
	home, found := lists.Find(engine.Tracked(), func(p *engine.Product) bool { return strings.EqualFold(p.Engine, engineName) })
	if !found {
		return Differences{}, fmt.Errorf("unknown engine %q; %s", engineName, text.DidYouMean(engineName, engine.Engines))
	}
	some := engine.NewLibrary(source, nil).Version(home, tag.Tag{})
	earlier, earlierErr := some.Other(ctx, from)
	later, err := some.Other(ctx, to)
	if err := cmp.Or(earlierErr, err); err != nil {
		return Differences{}, err
	}
	all := Differences{Engine: home.Engine, From: earlier.Revision(), To: later.Revision(), Changes: []Difference{}, Facts: make([]Analyzer, len(engine.Comparers))}
	kinds := make([][]engine.Difference, len(engine.Comparers))
	_ = lists.Parallel(len(kinds), lists.Unlimited, func(i int) (err error) { // A failure costs only its own kind.
		kinds[i], err = engine.Comparers[i].Compare(ctx, earlier, later)
		all.Facts[i] = analyzerOf(lint.Outcome{Name: engine.Comparers[i].Name, Found: len(kinds[i]) > 0, Skipped: err})
		return nil
	})
	for _, weight := range []engine.Weight{engine.Breaks, engine.Silent, engine.Other} {
		for _, d := range lists.Where(slices.Concat(kinds...), func(d engine.Difference) bool { return d.Weight == weight }) {
			all.Changes = append(all.Changes, Difference{
				Weight: string(weight), Kind: d.Kind, Name: d.Name, Message: d.Message, Evidence: later.Evidence(d.Path).String(), found: d,
			})
		}
	}
	return all, ctx.Err()
}
