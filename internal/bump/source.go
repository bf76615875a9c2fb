package bump

import (
	"context"
	"io/fs"
)

// A Source says what is wanted of the base branch, and all else that gitops asks about its files.
type Source interface {
	// Changes returns the wanted changes, the most urgent first.
	Changes() []Change
	// Assess says how a target that was proposed earlier stands today.
	Assess(ctx context.Context, earlier Target) Standing
	// Retarget makes the change that takes exactly these keys to these images.
	Retarget(ctx context.Context, targets []Target) (Change, error)
	// RetargetAnyway sets the preflight's objections aside, as a person has asked.
	RetargetAnyway(ctx context.Context, targets []Target) (Change, error)
	// Has reports whether the base runs an image on a SKU.
	Has(image, sku string) bool
	// Moved returns the keys whose image differs between two trees, in which only the given files differ.
	Moved(before, after fs.FS, paths []string) []string
	// Recheck says which targets a later state of the base has changed, or put on hold.
	Recheck(base, root fs.FS) (overtaken func(Target) bool, err error)

	Benchmarks
	Inspector
}

// Benchmarks knows what the keys measure.
type Benchmarks interface {
	Model(key string) string
	Points(key string) int        // How many a sweep of it measures.
	Passes(key, flag string) bool // To its engine.
	// SweptIn returns the pull requests that have swept one of the keys, newest first.
	SweptIn(keys []string) []int
}
