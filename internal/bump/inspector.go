package bump

import (
	"context"
	"io/fs"
	"regexp"

	"github.com/imagebump/imagebump/internal/text"
)

// An Inspector reads other states of the repository, and compares them with the base.
type Inspector interface {
	// Demands returns what a sweep of a key measures, in some state of the files.
	// It returns nil if the files do not say.
	Demands(files fs.FS, key string) []Demand
	// Retuned names a file in which the base now differs from an earlier state, as
	// far as it bears on a key's results. It returns "" if there is none.
	Retuned(earlier fs.FS, key string) (path string, err error)
	// Preflight checks a target that was proposed earlier.
	Preflight(ctx context.Context, target Target) Preflight
	// Mend says how the launches of some targets differ between two states of the files.
	Mend(before, after fs.FS, targets []Target) Mend
	// IsNewest reports whether a target is still the newest image, after a look at those
	// that were offered before. One of them can prove that the registry's list left a later one out.
	IsNewest(ctx context.Context, target Target, offered []Target) bool
	// Images returns the image of each key that some files pin.
	Images(files fs.FS, paths []string) map[string]string
	// Riders returns the further keys that a sweep of these measures, though they stay.
	Riders(keys []string) []string
}

// A Demand is one row of a recipe's search space.
type Demand struct {
	// Fields are named as in a row of results: isl, tp, prefill_num_workers.
	Fields        map[string]string
	Agentic       bool
	Concurrencies []int // Empty if the row does not say.
}

// A Preflight is what the checks say of one move.
type Preflight struct {
	Unchecked bool // The flags were not compared with the engine's source.
	Holds     bool // A finding would keep the move from opening.
	Findings  []Finding
	Suspects  []text.Phrase // The dependencies and defaults that change.
	Repairs   []string      // The lines of a commit message that state the repairs that the move needs.
}

// A Finding is something that could make a sweep fail.
type Finding struct {
	Subject string // Tells it from the others, whatever its line and its wording.
	Words   text.Phrase
}

// IsToldIn reports whether a description names the finding's subject in code.
func (f Finding) IsToldIn(body string) bool {
	return regexp.MustCompile("`" + regexp.QuoteMeta(f.Subject) + "[`:. ]").MatchString(body)
}
