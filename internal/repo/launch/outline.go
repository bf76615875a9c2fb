package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

var (
	flagStart = regexp.MustCompile(`^--?[A-Za-z][\w.+-]*`)
	// namedLikeArguments matches an expansion that holds arguments, by its name.
	namedLikeArguments = regexp.MustCompile(`(?i)args|flags|opts|options|params|extra|[$\[{][@*]`)
	// namedLikeSwitch matches a flag that takes no value, by its name.
	namedLikeSwitch = regexp.MustCompile(`^--(enable|disable|no|trust|enforce|skip|allow)[-_]`)
	namedLikeList   = regexp.MustCompile(`-(bs|sizes|names?|modules|origins|tokens)(-\w+)?$`)
)

// FlagName returns the name with which a word begins, if it looks like a flag.
func FlagName(w Text) (Text, bool) {
	if !strings.HasPrefix(w.Value, "-") { // Far quicker than the pattern.
		return Text{}, false
	}
	spelt := flagStart.FindString(w.Value)
	name, _, _ := strings.Cut(spelt, ".")
	rest := w.Value[len(spelt):]
	return w.Slice(0, len(name)), spelt != "" && (rest == "" || rest[0] == '=' || name != spelt)
}

// HoldsArguments guesses whether an unknown word is more than the value of the flag before it, which may be "".
func (w Word) HoldsArguments(flag string) bool {
	if !w.isOpen() {
		return false
	}
	expression := w.Site().Text
	mayBeSeveral := w.IsLoose || strings.ContainsAny(expression, "@") || flag == ""
	return mayBeSeveral && namedLikeArguments.MatchString(expression) || namedLikeSwitch.MatchString(flag)
}

// isOpen reports whether nothing at all is known of the word.
func (w Word) isOpen() bool {
	return w.Value != "" && strings.Trim(w.Value, Unknown) == "" && len(w.Options()) == 1
}

// Outline fills in the flags, the model and the gaps by the words' looks alone. That serves where no version
// is at hand: to show a launch, to compare two, and to tell whom a flag's bytes reach. Rules parse the words.
func (l *Launch) Outline() {
	hasModelFlag := slices.ContainsFunc(l.Words, func(w Word) bool { return isModelFlag(strings.Split(w.Value, "=")[0]) })
	awaits, last := false, ""
	for i, w := range l.Words {
		name, isFlag := FlagName(w.Text)
		isModel := l.Model.Site.File == nil && len(l.Flags) == 0 && !hasModelFlag
		switch {
		case isFlag:
			awaits, last = l.addFlag(name, w.Text, i), name.Value
			continue
		case strings.HasPrefix(w.Value, "-"+Unknown) || strings.HasPrefix(w.Value, "--") && !w.IsKnown():
			l.AddUnknown(w.Text)
		case awaits && !w.HoldsArguments(last):
			l.addValue(w.Text)
		case w.HoldsArguments(""), w.isOpen() && !isModel && (w.IsLoose || !namedLikeList.MatchString(last)):
			l.AddUnknown(w.Text)
		case isModel && w.Value != "serve":
			l.Model = w.Setting()
		}
		awaits = false
	}
	if l.Config != nil {
		l.outlineConfig()
	}
}

func isModelFlag(name string) bool { return name == "--model" || name == "--model-path" }

// AddUnknown adds the gap of a word that may hold arguments.
func (l *Launch) AddUnknown(word Text) { l.Gaps = lists.Add(l.Gaps, UnknownGap(word)) }

// UnknownGap is the gap of a word that may hold arguments.
func UnknownGap(word Text) Gap {
	at := word.From(strings.Index(word.Value, Unknown)).Slice(0, 1).Site()
	return Gap{Site: at, Why: text.UnknownArguments(at.Text)}
}

// addFlag reports whether the flag's value is still to come.
func (l *Launch) addFlag(name, word Text, origin int) bool {
	flag := Flag{Site: name.Site(), Name: name.Value, Conditional: name.IsConditional(), origin: origin}
	spelt, value, hasValue := word.Cut("=")
	if key, isDotted := strings.CutPrefix(spelt.Value, name.Value+"."); isDotted {
		flag.Members = []engine.Member{{Key: strings.TrimSuffix(key, "+")}}
	}
	if l.Flags = append(l.Flags, flag); hasValue {
		l.addValue(value)
	}
	return !hasValue
}

// addValue gives the last flag its value.
func (l *Launch) addValue(value Text) {
	flag := &l.Flags[len(l.Flags)-1]
	if len(flag.Members) > 0 && len(flag.Values) == 0 { // It is the value of that key.
		flag.Members[0].JSON = value.Value
		return
	}
	flag.Values = append(flag.Values, value.Options()...)
	for _, option := range value.Options() {
		flag.Members = append(flag.Members, engine.Members(option)...)
	}
	if isModelFlag(flag.Name) {
		l.Model = value.Setting()
	}
}

func (l *Launch) outlineConfig() {
	named, _ := lists.Find(l.Flags, func(f Flag) bool { return f.Name == "--config" })
	model, origin := l.Model, len(l.Words)
	for _, s := range l.Config.Settings {
		if name, isFlag := FlagName(s.Flag()); isFlag && s.Shape != engine.False {
			l.addFlag(name, s.Flag(), origin)
			flag := &l.Flags[len(l.Flags)-1]
			flag.Conditional = flag.Conditional || named.Conditional
			for _, value := range s.Values {
				l.addValue(value)
			}
		}
		origin += 1 + len(s.Values)
	}
	if model.Value != "" { // The command line wins.
		l.Model = model
	}
}
