package gitops

import (
	"context"
	"io/fs"
)

// A Source says what is wanted of the base branch.
type Source interface {
	// Changes returns the wanted changes, the most urgent first.
	Changes() []Change
	// Assess says how a target that was proposed earlier stands today.
	Assess(ctx context.Context, earlier Target) Standing
	// Retarget makes the change that takes exactly these keys to these images.
	Retarget(ctx context.Context, targets []Target) (Change, error)
	// Has reports whether the base runs an image on a SKU.
	Has(image, sku string) bool
	// Changed returns the keys whose image differs between two trees, in which
	// only the given files differ.
	Changed(before, after fs.FS, paths []string) []string
}

// A Change is one pull request's worth of edits.
type Change struct {
	Family  string // There is one open pull request for each.
	Branch  string // It must begin with "imagebump/".
	Title   string
	Targets []Target
	Content func() (Content, error) // Called only when needed.
}

// Content is what a change writes.
type Content struct {
	Body    []string // Sections of Markdown, which are shortened alike if need be.
	Message string   // Of the commit.
	Files   map[string][]byte
	// The last Placeholder in LinkFile becomes the pull request's URL.
	LinkFile, Placeholder string
}

// A Target is one key's move. It is stored in the pull request's marker.
type Target struct {
	Key  string `json:"key"`
	SKU  string `json:"sku"`
	From string `json:"from"`
	To   string `json:"to"`
	// Trial is the same for the targets that one canary speaks for.
	Trial   string `json:"trial"`
	Nightly bool   `json:"nightly,omitempty"` // Followers take the canary's image, and a decline means a rest.
	Rolling bool   `json:"rolling,omitempty"` // A merge means a rest too.
}

// A Standing is how a target that was proposed earlier stands today.
type Standing struct {
	Filtered bool // The key is outside the run's filter.
	Gone     bool // The key no longer exists.
	Unknown  bool // A look-up failed.
	Held     bool // A person has put the key on hold.
	Equal    bool // The base is on the target.
	Reached  bool // The base is on the target or past it.
	Pruned   bool // The registry no longer has the target.

	NewerRelease, NewerNightly bool // A later target is wanted.
}

// A Rechecker is a [Source] that can judge a later state of the base. Of any
// other, only [Source.Changed] is asked when the base moves during a run.
type Rechecker interface {
	// Recheck gets the files as [Repo.Base] and [Repo.Root] give them. Its result
	// reports whether they have changed a target's pin, or put it on hold.
	Recheck(ctx context.Context, base, root fs.FS) (overtaken func(Target) bool, err error)
}

// An Overrider is a [Source] that can set its own objections aside, for the
// rebuild of a pull request that a person asked for.
type Overrider interface {
	RetargetAnyway(ctx context.Context, targets []Target) (Change, error)
}

// Benchmarks is a [Source] that knows what its keys measure. Without one, no
// sweep has a baseline, and a key's model is its first word.
type Benchmarks interface {
	Model(key string) string
	Points(key string) int        // How many a sweep of it measures.
	Passes(key, flag string) bool // To its engine.
	// SweptIn returns the pull requests that have swept one of the keys, newest first.
	SweptIn(keys []string) []int
}
