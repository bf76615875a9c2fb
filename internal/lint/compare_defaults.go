package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

// defaults notes the declared ones that a move changes, and that a launch leaves unset.
func defaults(ctx context.Context, m Move) (found []Diagnostic, err error) {
	launches := launch.Of(m.Launches, m.To.Product.Engine)
	switch {
	case len(launches) == 0:
		return nil, text.ErrNoLaunch
	case !m.ChangesVersion():
		return nil, text.ErrNoMove
	}
	before, after, err := ofBoth(ctx, m.From, m.To, engine.Version.Flags)
	if err != nil {
		return nil, err
	}
	changed := after.DefaultsSince(before)
	if old, now, err := ofBoth(ctx, m.From, m.To, engine.Version.Variables); err == nil { // Early versions declare none.
		changed = append(changed, now.DefaultsSince(old)...)
	}
	for _, d := range changed {
		if l, rests := lists.Find(launches, func(l *launch.Launch) bool { return RestsOn(l, d, after) }); rests {
			words := text.DefaultChanged(d.Setting(), d.From, d.To, d.Keep)
			note := Said(reason.DefaultChanged, Note, cmp.Or(l.Command, m.Sites[0]), words).Shown(m.To.Evidence(d.Path))
			note.IsUnrelated = !slices.ContainsFunc(launches, func(l *launch.Launch) bool { return isInUse(l, d.Name, m.To.Toolkit()) })
			found = append(found, note)
		}
	}
	return found, nil
}

// features are the words of settings that do nothing until a launch asks for that feature, each with the words by which it may ask.
var features = map[string][]string{
	"speculative": nil, "spec": {"speculative"}, "ngram": {"speculative"}, "lora": nil, "loras": {"lora"}, "eplb": nil, "elastic": nil, "dllm": nil,
	"hicache": {"hierarchical"}, "hisparse": nil, "disaggregation": nil, "mooncake": {"disaggregation", "transfer"}, "nixl": {"disaggregation", "transfer"},
	"deepep": {"a2a", "all2all"}, "kt": nil, "ray": nil, "offload": nil, "pooler": nil, "grpc": nil, "ssl": nil, "torchao": nil, "pdmux": nil,
	"mm": nil, "media": {"mm"}, "video": {"mm"}, "audio": {"mm"}, "image": {"mm"}, "tool": nil, "grammar": nil, "structured": nil,
	"log": nil, "logging": {"log"}, "metrics": nil, "trace": nil, "debug": nil, "tpu": nil, "xla": nil, "xpu": nil, "npu": nil,
}

// isInUse is false for a setting of a feature that a launch does not ask for, or of another maker's GPUs.
func isInUse(l *launch.Launch, setting, toolkit string) bool {
	wordsOf := func(name string) []string {
		return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	asksFor := func(feature string) bool {
		isWord := func(word string) bool { return word == feature || slices.Contains(features[feature], word) }
		has := func(spelt string) bool { return slices.ContainsFunc(wordsOf(spelt), isWord) }
		return slices.ContainsFunc(l.Flags, func(f launch.Flag) bool { return has(f.Name) || slices.ContainsFunc(f.Values, has) }) ||
			slices.ContainsFunc(l.Variables, func(v launch.Variable) bool { return has(v.Name) })
	}
	return !slices.ContainsFunc(wordsOf(setting), func(word string) bool {
		_, isFeature := features[word]
		return isFeature && !asksFor(word) || (word == "rocm" || word == "aiter") && toolkit == engine.CUDA
	})
}

// dependencies notes the pinned ones that a move changes.
func dependencies(ctx context.Context, m Move) (found []Diagnostic, err error) {
	if !m.ChangesVersion() {
		return nil, text.ErrNoMove
	}
	note := func(name, from, to, path string) {
		if from != "" && to != "" && from != to {
			found = append(found, Said(reason.DependencyChanged, Note, m.Sites[0], text.DependencyChanged(name, from, to)).Shown(m.To.Evidence(path)))
		}
	}
	before, after, err := installed(ctx, m.From, m.To)
	for _, name := range engine.Notable {
		note(name, before[name].Version, after[name].Version, after[name].Path)
	}
	from, _ := m.From.CUDA(ctx) // One that is not known has not changed.
	to, _ := m.To.CUDA(ctx)
	note("CUDA", from, to, "")
	return found, err
}

// RestsOn reports whether a launch leaves a setting to its default. That of a key counts only where its flag is passed.
func RestsOn(l *launch.Launch, d engine.Default, accepts *engine.Accepts) bool {
	if !strings.HasPrefix(d.Name, "-") {
		return !slices.ContainsFunc(l.Variables, func(v launch.Variable) bool { return v.Name == d.Name && !v.Conditional })
	}
	passed := lists.Where(l.Flags, func(f launch.Flag) bool {
		name := strings.Replace(f.Name, "--no-", "--", 1)
		return accepts.Lookup(name) == accepts.Lookup(d.Name) || accepts.Lookup(f.Name) == accepts.Lookup(d.Name)
	})
	if d.Key == "" {
		return !slices.ContainsFunc(passed, func(f launch.Flag) bool { return !f.Conditional })
	}
	return len(passed) > 0 && !slices.ContainsFunc(passed, func(f launch.Flag) bool { return f.HasKey(d.Key) })
}
