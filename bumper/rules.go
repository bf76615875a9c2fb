package bumper

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/scan"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Rules are the settings that shape a plan. Start from [DefaultRules].
type Rules struct {
	Plain     bool     // Pins are wherever a tracked image is named, and not only in recipes.
	Files     []string // Patterns of the files with pins. ** crosses folders.
	Exclude   []string
	Changelog string   // Empty for none.
	Include   []string // The opt-in kinds: "agentic", "multinode", "atom", "trtllm".
	Layout    Layout

	MinAge          time.Duration // How long a release waits.
	NightlyInterval time.Duration // How long a nightly pin stays.
	AlwaysDigest    bool          // Every target gets a digest, not only that of a pin with one.

	Preflight Preflight
	Launches  []Listing
	Hardware  []Hardware

	Holds    []Hold
	Groups   []Group
	Priority []string     // Filters, the most wanted first.
	Together []string     // Filters whose recipes move in one change or not at all.
	Runners  []Runner     // Beside the built-in ones, which they override.
	Images   []Repository // Beside vLLM's and SGLang's.

	TitlePrefix        string
	Placeholder        string   // Stands for the pull request's URL in the changelog.
	Languages          []string // "en", "zh"
	Style              string   // Of a pull request: "classic" (also when empty) or "folded".
	ConventionalCommit bool
	Disclosure         bool // A body says that no AI model wrote it.

	EntryFields []string // The optional fields of a changelog entry; nil for InferenceX's.
	WholeCurves bool     // An agentic entry lists every key of its model, precision, SKU and framework.
}

// DefaultRules are those of the preset inferencex-classic.
func DefaultRules() Rules {
	const day = 24 * time.Hour
	return Rules{
		Files:           []string{"configs/*-master.yaml", ".github/configs/*-master.yaml"},
		Changelog:       "perf-changelog.yaml",
		MinAge:          day,
		NightlyInterval: 7 * day,
		TitlePrefix:     "[Klaud Cold]",
		Placeholder:     "PRLINK_PLACEHOLDER",
		Languages:       []string{"en", "zh"},
		Style:           "classic",
		EntryFields:     []string{"scenario-type", "evals-only", "all-evals", "no-evals", "append-only", "eval-min-prefill-ep", "retired"},
		Layout: Layout{
			Settings:        []string{"CONFIG_FILE", "EVAL_CONFIG_FILE"},
			Fields:          []string{"srt-recipe", "eval-srt-recipe"},
			FolderField:     "srt-recipe-dir",
			SingleNode:      "benchmarks/single_node/srt-slurm-recipes",
			MultiNode:       "benchmarks/multi_node/srt-slurm-recipes",
			AgenticScenario: "agentic-coding",
			Scripts:         []string{"benchmarks/single_node/fixed_seq_len", "benchmarks/single_node", "benchmarks"},
			AgenticScripts:  []string{"benchmarks/single_node/agentic"},
			Frameworks:      map[string]string{"sglang-disagg": "benchmarks/multi_node/amd_utils/server_sglang.sh"},
		},
	}
}

// A Hold keeps recipes where they are. With Tags it keeps only the recipes that
// are on such a tag, and keeps the others away from one.
type Hold struct {
	Recipes string // A filter; empty for all.
	Tags    string // A pattern with *.
	Reason  string
	Until   time.Time // The last day; zero for no end.
}

// A Runner says what one SKU can run.
type Runner struct {
	SKU   string
	Arch  string // "amd64", "arm64"
	GPU   string // "cuda", "rocm"
	Token string // The GPU's token in SGLang's ROCm tags, such as "mi35x".
}

// A Repository is a further image repository to track.
type Repository struct {
	Repository string
	Name       string // For titles; in lower case, the engine of a bump.
	// Engine is "vllm" or "sglang" for a mirror or a build of one. It then gets that engine's tag rules and preflight.
	Engine   string
	Upstream string // The repository whose tags a pull-through mirror serves.
}

// A Layout says how recipes name the files that launch them. Paths begin in the
// folder above the master's configs/. An empty field has InferenceX's value.
type Layout struct {
	Settings                []string // Name a companion as NAME=path in additional-settings.
	Fields                  []string // Of a row; name a companion.
	FolderField             string   // Of a recipe; the folder of those.
	SingleNode, MultiNode   string   // The folders of companions.
	External                []string // Patterns of companions that live in another repository.
	AgenticScenario         string
	Scripts, AgenticScripts []string // Folders of the scripts that launch recipes without companions, in order.
	// Frameworks names the script that starts the engine for a multi-node recipe without companions.
	Frameworks map[string]string
}

// withDefaults lets rules that name only what they need keep their meaning.
func (r Rules) withDefaults() Rules {
	standard, l := DefaultRules(), &r.Layout
	for field, fallback := range map[*[]string][]string{
		&l.Settings: standard.Layout.Settings, &l.Fields: standard.Layout.Fields, &r.EntryFields: standard.EntryFields,
		&l.Scripts: standard.Layout.Scripts, &l.AgenticScripts: standard.Layout.AgenticScripts,
	} {
		if *field == nil {
			*field = fallback
		}
	}
	l.FolderField, l.AgenticScenario = cmp.Or(l.FolderField, standard.Layout.FolderField), cmp.Or(l.AgenticScenario, standard.Layout.AgenticScenario)
	l.SingleNode, l.MultiNode = cmp.Or(l.SingleNode, standard.Layout.SingleNode), cmp.Or(l.MultiNode, standard.Layout.MultiNode)
	if l.Frameworks == nil {
		l.Frameworks = standard.Layout.Frameworks
	}
	r.Style = cmp.Or(r.Style, standard.Style)
	return r
}

func (r Rules) products() product.Set {
	listed := lists.Map(r.Images, func(image Repository) *product.Product { return product.Listed(image).Product() })
	return product.Tracked(append(listed, product.Included(r.Include)...)...)
}

func (r Rules) machines() []product.Machine {
	return lists.Map(r.Runners, func(runner Runner) product.Machine {
		return product.Machine{SKU: runner.SKU, Archs: strings.Fields(runner.Arch), GPU: runner.GPU, Token: runner.Token}
	})
}

func (r Rules) conventions() text.Conventions {
	return text.Conventions{Plain: r.Plain, Prefix: r.TitlePrefix, Languages: r.Languages, Style: text.Style(r.Style), Conventional: r.ConventionalCommit, Disclosure: r.Disclosure}
}

func (r Rules) wholeCurves() bool { return r.WholeCurves && r.Changelog != "" }

func (r Rules) noun() string { return text.Noun(r.Plain) }

// A finder finds the pins of one tree: package recipe in master files, or package scan in any.
type finder interface {
	Paths() ([]string, error)
	Pins(paths []string) ([]*pin.Pin, error)
	Moved(other fs.FS, path string) []string
	Doubts() []string
}

func (r Rules) selection() site.Selection { return site.Selection{Files: r.Files, Exclude: r.Exclude} }

func (r Rules) recipes(fsys fs.FS) *recipe.Reader {
	return recipe.New(fsys, r.selection(), recipe.Layout(r.Layout))
}

func (r Rules) finder(fsys fs.FS) finder {
	if r.Plain {
		return scan.New(fsys, r.selection(), r.products())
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
