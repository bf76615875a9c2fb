// Package analysis foretells what would go wrong if a launch ran on some version
// of its engine. It knows nothing of moves: an analyzer gets launches and versions,
// and reports diagnostics.
//
// To add an analyzer, write its file, list it in [Analyzers], and give it a folder in testdata.
package analysis

import (
	"cmp"
	"context"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/diagnostic"
	"github.com/imagebump/imagebump/bumper/internal/engine"
	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/site"
)

// An Analyzer looks for one kind of trouble.
type Analyzer struct {
	Name string
	// Run reports through the pass. Its error says why it could not tell.
	Run func(context.Context, *Pass) error
}

// Analyzers are in the order in which their findings matter.
var Analyzers = []Analyzer{flags, variables, patches, mentions}

// A Subject is what is analysed.
type Subject struct {
	Key      string
	Launches []*launch.Launch
	Sites    []site.Site // Where the image is pinned.
	// Scripts returns the repository's scripts that are the pin's own, or no other pin's.
	Scripts func(mentions func(*site.File) bool) []*site.File

	Pinned, Target engine.Version
}

// A Pass is one analyzer's look at a subject.
type Pass struct {
	Subject
	found []diagnostic.Diagnostic
}

// Report adds a diagnostic.
func (p *Pass) Report(d diagnostic.Diagnostic) { p.found = append(p.found, d) }

// changesVersion is false where only the digest moves.
func (p *Pass) changesVersion() bool { return p.Pinned.Tag.Name != p.Target.Tag.Name }

// A Result is what all analyzers have found.
type Result struct {
	Diagnostics []diagnostic.Diagnostic
	Skipped     map[string]error // Why an analyzer could not tell, by its name.
}

// Run runs every analyzer.
func Run(ctx context.Context, subject Subject) Result {
	result := Result{Skipped: map[string]error{}}
	for _, analyzer := range Analyzers {
		pass := Pass{Subject: subject}
		if err := analyzer.Run(ctx, &pass); err != nil {
			result.Skipped[analyzer.Name] = err
		}
		result.Diagnostics = append(result.Diagnostics, pass.found...)
	}
	return result
}

// ofBoth reads one fact of the pinned version and of the target, side by side.
func ofBoth[T any](ctx context.Context, p *Pass, fact func(engine.Version, context.Context) (*T, error)) (pinned, target *T, err error) {
	var pinnedErr error
	var reading sync.WaitGroup
	reading.Go(func() { pinned, pinnedErr = fact(p.Pinned, ctx) })
	target, err = fact(p.Target, ctx)
	reading.Wait()
	return pinned, target, cmp.Or(pinnedErr, err)
}
