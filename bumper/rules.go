package bumper

import (
	"slices"
	"time"
)

// Rules are the settings that shape a plan. Start from [DefaultRules].
type Rules struct {
	Files     []string // Patterns of the recipe files.
	Changelog string   // Empty for none.
	Include   []string // The opt-in kinds: "agentic", "multinode".

	MinAge          time.Duration // How long a release waits.
	NightlyInterval time.Duration // How long a nightly pin stays.

	Holds   []Hold
	Runners []Runner     // Beside the built-in ones, which they override.
	Images  []Repository // Beside vLLM's and SGLang's.

	TitlePrefix string
	Placeholder string   // Stands for the pull request's URL in the changelog.
	Languages   []string // "en", "zh"
}

// DefaultRules are the conventions of InferenceX.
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
}

const (
	cuda = "cuda"
	rocm = "rocm"
)

var runners = []Runner{
	{"h100", "amd64", cuda, ""},
	{"h200", "amd64", cuda, ""},
	{"b200", "amd64", cuda, ""},
	{"b300", "amd64", cuda, ""},
	{"rtx6000pro", "amd64", cuda, ""},
	{"gb200", "arm64", cuda, ""},
	{"gb300", "arm64", cuda, ""},
	{"mi300x", "amd64", rocm, "mi30x"},
	{"mi325x", "amd64", rocm, "mi30x"},
	{"mi355x", "amd64", rocm, "mi35x"},
}

// runner returns the zero Runner for an unknown SKU: an architecture is never guessed.
func (r Rules) runner(sku string) Runner {
	for _, runner := range slices.Concat(r.Runners, runners) {
		if runner.SKU == sku {
			return runner
		}
	}
	return Runner{}
}

func (r Runner) known() bool { return r.Arch != "" }

func (r Runner) platform() string { return "linux/" + r.Arch }
