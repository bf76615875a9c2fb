package bumper

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/inferencex"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// Rules are the settings that shape a plan. They come from the config and its preset.
type Rules struct {
	Files     []string // Patterns of the files with pins. ** crosses folders.
	Exclude   []string
	Changelog string   // Empty for none.
	Include   []string // The opt-in kinds: "agentic", "multinode", "atom", "trtllm".
	Layout    inferencex.Layout

	MinAge          time.Duration // How long a release waits.
	NightlyInterval time.Duration // How long a nightly pin stays.
	AlwaysDigest    bool          // Every target gets a digest, not only that of a pin with one.

	Preflight Preflight
	Launches  []Listing
	Hardware  []Hardware

	Holds    []Hold
	Groups   []Group
	Priority []string         // Filters, the most wanted first.
	Together []string         // Filters whose recipes move in one change or not at all.
	Runners  []engine.Machine // Beside the built-in ones, which they override.
	Images   []engine.Listed  // Beside vLLM's and SGLang's.

	text.Conventions
	Placeholder string   // Stands for the pull request's URL in the changelog.
	EntryFields []string // The optional fields of a changelog entry.
	WholeCurves bool     // An agentic entry lists every key of its model, precision, SKU and framework.
}

// A Hold keeps recipes where they are.
type Hold = gate.Hold

func (r Rules) products() engine.Products {
	listed := lists.Map(r.Images, engine.Listed.Product)
	return engine.Tracked(append(listed, engine.Included(r.Include)...)...)
}

func (r Rules) wholeCurves() bool { return r.WholeCurves && r.Changelog != "" }

func (r Rules) noun() string { return text.Noun(r.Plain) }

// A finder finds the pins of one tree: package recipe in master files, or package scan in any.
type finder interface {
	Paths() ([]string, error)
	Pins(paths []string) ([]*repo.Pin, error)
	Moved(other fs.FS, path string) []string
	Doubts() []string
}

func (r Rules) selection() site.Selection { return site.Selection{Files: r.Files, Exclude: r.Exclude} }

func (r Rules) recipes(fsys fs.FS) *inferencex.Reader {
	return inferencex.NewReader(fsys, r.selection(), r.Layout)
}

func (r Rules) finder(fsys fs.FS) finder {
	if r.Plain {
		return repo.NewScanner(fsys, r.selection(), r.products())
	}
	return r.recipes(fsys)
}

// nothingFound says what to do about a repository without pins.
func (r Rules) nothingFound(paths []string) error {
	switch {
	case r.Plain:
		return errors.New("no pins: no file that git tracks here names an image of vLLM or SGLang; run in the repository or give it with --dir, git add new files, or list further `images` in the config")
	case len(paths) == 0:
		return fmt.Errorf("no recipes: no file matches %s; run in the root of the recipe repository, give it with --dir, or set `files` in the config", strings.Join(r.Files, " or "))
	}
	return fmt.Errorf("no recipes in %s: a recipe is a top-level key with an `image`; add one, or set `files` in the config", strings.Join(paths, ", "))
}
