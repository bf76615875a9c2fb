package shell

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// A launcher is the words that begin an engine's command.
type launcher struct {
	words   []string
	engine  string
	wrapped bool
}

var launchers = []launcher{
	{words: []string{"sglang.launch_server"}, engine: "sglang"},
	{words: []string{"sglang", "serve"}, engine: "sglang"},
	{words: []string{"dynamo.sglang"}, engine: "sglang", wrapped: true},
	{words: []string{"vllm", "serve"}, engine: "vllm"},
	{words: []string{"vllm.entrypoints.cli.main", "serve"}, engine: "vllm"},
	{words: []string{"vllm.entrypoints.openai.api_server"}, engine: "vllm"},
	{words: []string{"vllm.entrypoints.api_server"}, engine: "vllm", wrapped: true},
	{words: []string{"dynamo.vllm"}, engine: "vllm", wrapped: true},
}

// startsEngine follows an engine's command, whatever stands before it, such as a profiler.
func (c caller) startsEngine() bool {
	names := lists.Map(c.words, func(w word) string { return path.Base(w.Value) })
	for i := range names {
		for _, l := range launchers {
			if end := i + len(l.words); end <= len(names) && slices.Equal(names[i:end], l.words) {
				startEngine(c.machine, l.engine, c.words[i].Text, l.wrapped, c.words[end:])
				return true
			}
		}
	}
	return false
}

// An argumentReader fills a launch from the words after its engine's command.
type argumentReader struct {
	machine *machine
	*launch.Launch
}

var (
	flagStart = regexp.MustCompile(`^--?[A-Za-z][\w.+-]*`)
	// namedLikeArguments matches an expansion that holds arguments, by its name.
	namedLikeArguments = regexp.MustCompile(`(?i)args|flags|opts|options|params|extra|[$\[{][@*]`)
	// namedLikeSwitch matches a flag that takes no value, by its name.
	namedLikeSwitch = regexp.MustCompile(`^--(enable|disable|no|trust|enforce|skip|allow)[-_]`)
)

// flagName returns the name with which a word begins, if it is a flag.
func flagName(w launch.Text) (launch.Text, bool) {
	spelt := flagStart.FindString(w.Value)
	name, _, _ := strings.Cut(spelt, ".")
	rest := w.Value[len(spelt):]
	return w.Slice(0, len(name)), spelt != "" && (rest == "" || rest[0] == '=' || name != spelt)
}

func (a argumentReader) read(words []word) {
	awaits := -1 // The flag that may take the next word.
	for _, w := range words {
		w.Text = tree.WithoutPlaceholders(w.Text)
		name, isFlag := flagName(w.Text)
		switch {
		case isFlag:
			awaits = a.addFlag(name, w.Text)
		case strings.HasPrefix(w.Value, "--") && !w.IsKnown():
			a.addGap(w.From(strings.Index(w.Value, launch.Unknown)).Slice(0, 1))
		case awaits >= 0 && !holdsArguments(w, a.Flags[awaits].Name):
			a.addValue(&a.Flags[awaits], w.Text)
			if w.loose && len(w.Options()) == 1 {
				a.Flags[awaits].Loose = new(w.Site())
			}
			awaits = -1
		case holdsArguments(w, ""), w.Value == launch.Unknown && len(w.Options()) == 1 && a.Model.Site.File != nil && !a.takesSeveral():
			a.addGap(w.Text)
		case a.Model.Site.File == nil && len(a.Flags) == 0 && w.Value != "serve":
			a.Model = w.Setting()
		}
	}
}

var namedLikeList = regexp.MustCompile(`-(bs|sizes|names?|modules|origins|tokens)(-\w+)?$`)

// takesSeveral guesses whether the last flag has a list of values.
func (a argumentReader) takesSeveral() bool {
	return len(a.Flags) > 0 && namedLikeList.MatchString(a.Flags[len(a.Flags)-1].Name)
}

// holdsArguments guesses whether an unknown word is more than the value of the flag before it.
func holdsArguments(w word, flag string) bool {
	if w.Value != launch.Unknown || len(w.Options()) > 1 {
		return false
	}
	expression := w.Site().Text
	mayBeSeveral := w.loose || strings.ContainsAny(expression, "@") || flag == ""
	return mayBeSeveral && namedLikeArguments.MatchString(expression) || namedLikeSwitch.MatchString(flag)
}

func (a argumentReader) addGap(unknown launch.Text) {
	at := unknown.Site()
	a.Gaps = lists.Add(a.Gaps, launch.Gap{Site: at, Why: text.UnknownArguments(at.Text)})
}

// addFlag returns the flag's place if its value is still to come, and else -1.
func (a argumentReader) addFlag(name, w launch.Text) int {
	flag := launch.Flag{Site: name.Site(), Name: name.Value, Conditional: name.IsConditional()}
	spelt, value, hasValue := w.Cut("=")
	if key, dotted := strings.CutPrefix(spelt.Value, name.Value+"."); dotted {
		flag.Keys = []string{strings.TrimSuffix(key, "+")}
	}
	a.Flags = append(a.Flags, flag)
	if !hasValue {
		return len(a.Flags) - 1
	}
	a.addValue(&a.Flags[len(a.Flags)-1], value)
	return -1
}

func (a argumentReader) addValue(flag *launch.Flag, value launch.Text) {
	if len(flag.Keys) > 0 { // It is the value of that key.
		flag.Fields = map[string]string{flag.Keys[0]: value.Value}
		return
	}
	flag.Values = value.Options()
	for _, option := range flag.Values {
		tree.AddJSON(flag, option)
	}
	switch flag.Name {
	case "--model", "--model-path":
		a.Model = value.Setting()
	case "--config":
		a.readConfig(value, flag.Conditional)
	}
}

// readConfig adds the flags of a file that --config names.
func (a argumentReader) readConfig(name launch.Text, conditional bool) {
	content, file, err := a.machine.open(name.Value)
	if err != nil || strings.Trim(content.Value, launch.Unknown+"\n") == "" && content.Value != "" {
		a.Gaps = append(a.Gaps, tree.GapOf(name, err))
		return
	}
	if file != nil {
		a.machine.files = lists.Add(a.machine.files, file)
	}
	documents := tree.Parse(name.Value, content)
	a.Gaps = append(a.Gaps, documents.Gaps()...)
	for _, root := range documents.Roots {
		for _, flag := range tree.Flags(root) {
			flag.Conditional = flag.Conditional || conditional || len(documents.Roots) > 1
			a.Flags = append(a.Flags, flag)
		}
		if model := cmp.Or(root.Get("model"), root.Get("model-path"), root.Get("model_path")); a.Model.Value == "" && model != nil {
			a.Model = model.Text.Setting()
		}
	}
}

func startEngine(m *machine, engine string, command launch.Text, wrapped bool, words []word) {
	a := argumentReader{machine: m, Launch: &launch.Launch{
		Engine: engine, Wrapped: wrapped, Command: command.Site(), Conditional: m.conditional,
		Variables: tree.Variables(m.scope.environment()),
	}}
	if len(words) > 2*mostFlags {
		m.addGap(command, text.TooMuch)
		words = nil
	}
	a.read(words)
	m.launches = append(m.launches, a.Launch)
}
