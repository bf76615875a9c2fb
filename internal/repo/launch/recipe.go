package launch

import (
	"strings"

	"github.com/imagebump/imagebump/internal/text"
)

// A Recipe is what a master file says of how it is started.
type Recipe struct {
	Project    string // The folder that its container has as /workspace.
	Companions []Companion
	// Scripts has a list of paths for each way in which it runs. The first that exists counts.
	Scripts [][]string
	Setups  []string // The folders of setup scripts.
	// Catalogue has an entry for each model, whose keys its script gets as variables. It may be empty.
	Catalogue, Entry string
	Model            Setting
}

// A Companion is a file that a recipe names.
type Companion struct {
	Path      string
	Selectors []string
}

// IsOverride reports whether a top-level key of a recipe is a variant of its base.
func IsOverride(block string) bool {
	return strings.HasPrefix(strings.TrimPrefix(block, "zip_"), "override")
}

// Selects reports whether a selector such as "zip_override_a[0]" uses a block.
func Selects(selector, block string) bool {
	name, _, _ := strings.Cut(selector, "[")
	return selector == "" || !IsOverride(block) || text.Matches(name, block)
}
