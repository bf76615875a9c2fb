package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// A launcher is the words that begin an engine's command.
type launcher struct {
	words   []string
	engine  string
	entry   engine.Entry
	wrapped bool
}

var launchers = []launcher{
	{words: []string{"sglang.launch_server"}, engine: "sglang", entry: engine.Module},
	{words: []string{"sglang", "serve"}, engine: "sglang", entry: engine.Serve},
	{words: []string{"dynamo.sglang"}, engine: "sglang", wrapped: true},
	{words: []string{"vllm", "serve"}, engine: "vllm", entry: engine.Serve},
	{words: []string{"vllm.entrypoints.cli.main", "serve"}, engine: "vllm", entry: engine.Serve},
	{words: []string{"vllm.entrypoints.openai.api_server"}, engine: "vllm", entry: engine.Module},
	{words: []string{"vllm.entrypoints.api_server"}, engine: "vllm", wrapped: true},
	{words: []string{"vllm.entrypoints.grpc_server"}, engine: "vllm", wrapped: true},
	{words: []string{"dynamo.vllm"}, engine: "vllm", wrapped: true},
}

// startsEngine follows an engine's command, whatever stands before it, such as a profiler.
func (c caller) startsEngine() bool {
	names := lists.Map(c.words, func(w word) string { return path.Base(w.Value) })
	for i := range names {
		for _, l := range launchers {
			if end := i + len(l.words); end <= len(names) && slices.Equal(names[i:end], l.words) {
				l.start(c.machine, c.words[i].Text, c.words[end:])
				return true
			}
		}
	}
	return false
}

func (how launcher) start(m *machine, command launch.Text, words []word) {
	l := &launch.Launch{
		Engine: how.engine, Entry: how.entry, Wrapped: how.wrapped, Command: command.Site(), Conditional: m.conditional,
		Variables: tree.Variables(m.scope.environment()),
	}
	if m.container.IsGuess {
		l.Entry = engine.SomeServer
	}
	if len(words) > 2*mostFlags {
		m.addGap(command, text.TooMuch)
		words = nil
	}
	l.Words = lists.Map(words, func(w word) word { return word{Text: tree.WithoutPlaceholders(w.Text), IsLoose: w.IsLoose} })
	if at := slices.IndexFunc(l.Words, func(w word) bool { return w.Value == "--config" }); at >= 0 && at+1 < len(words) {
		readConfig(m, l, l.Words[at+1].Text)
	}
	l.Outline()
	m.launches = append(m.launches, l)
}

// readConfig gives a launch the file that --config names.
func readConfig(m *machine, l *launch.Launch, name launch.Text) {
	content, file, err := m.open(name.Value)
	if err != nil || strings.Trim(content.Value, launch.Unknown+"\n") == "" && content.Value != "" {
		l.Gaps = append(l.Gaps, tree.GapOf(name, err))
		return
	}
	if file != nil {
		m.files = lists.Add(m.files, file)
	}
	documents := tree.Parse(name.Value, content)
	if l.Gaps = append(l.Gaps, documents.Gaps()...); len(documents.Broken) > 0 {
		return
	}
	l.Config = &launch.Config{IsMapping: documents.First().IsMapping()}
	for _, root := range documents.Roots { // There are several where a script may write one or another.
		for _, setting := range tree.Settings(root) {
			if len(documents.Roots) > 1 {
				setting.Key = setting.Key.Sometimes()
			}
			if !setting.Key.IsKnown() {
				l.AddUnknown(setting.Key)
			}
			l.Config.Settings = append(l.Config.Settings, setting)
		}
	}
	if first := documents.First(); !first.IsMapping() && !content.IsKnown() {
		l.Config = nil
		l.AddUnknown(content)
	}
}
