package engine

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// A parser follows argparse through one command. Unlike argparse it goes on after a fault.
type parser struct {
	*Accepts
	Parsed
	entry       Entry
	positionals []Word
}

// Parse reads a command as this version does.
func (a *Accepts) Parse(c Command) Parsed {
	p := &parser{Accepts: a, entry: c.Entry}
	words := p.rewrite(c)
	for len(words) > 0 {
		words = p.next(words)
	}
	p.placeModel(c)
	for _, use := range p.Uses {
		p.judgeTogether(use)
	}
	return p.Parsed
}

// judgeTogether makes the checks that look at two settings.
func (p *parser) judgeTogether(use Use) {
	name := use.Flag.Name()
	settings := []string{name}
	for _, m := range lists.Where(use.Members, func(m Member) bool { return m.JSON != "null" }) {
		settings = append(settings, name+"."+m.Key, name+"."+m.Key+" "+m.Text())
	}
	// What is not known may have any key.
	isOpen := slices.ContainsFunc(use.Values, func(w Word) bool { return strings.Contains(w.Text, Unknown) && !strings.Contains(w.Text, ":"+Unknown) })
	for _, setting := range settings {
		needed := p.Needs[setting]
		flag, _, _ := strings.Cut(needed, ".")
		if p.Has(flag) && !p.Passes(needed) && !p.Passes("--no-"+strings.TrimLeft(name, "-")) && !isOpen {
			p.fail(Fault{Kind: NeedsAnother, Word: use.Name, Wanted: needed})
		}
	}

	own, _ := p.Last(name)
	other, isPassed := p.Last(p.AtLeast[name])
	if isPassed && own.Name.Origin == use.Name.Origin && len(use.Values) == 1 && len(other.Values) == 1 && (name != "--max-cpu-loras" || p.Passes("--enable-lora")) {
		ours, ourErr := strconv.Atoi(use.Values[0].Text)
		theirs, theirErr := strconv.Atoi(other.Values[0].Text)
		if ourErr == nil && theirErr == nil && ours < theirs {
			p.fail(Fault{Kind: BelowAnother, Word: use.Name, Value: use.Values[0], Wanted: other.Name.Text + " " + other.Values[0].Text})
		}
	}
}

func (p *parser) fail(f Fault) {
	f.Path = p.PathOf(f.Word.Text)
	p.Faults = append(p.Faults, f)
}

// An option is a word that argparse takes for a flag.
type option struct {
	name     string   // As it is written.
	matches  []string // The names that it may stand for.
	value    string
	hasValue bool
}

var isNegativeNumber = regexp.MustCompile(`^-\d+$|^-\d*\.\d+$`).MatchString

// optionIn reports false for a word that argparse takes for a value.
func (p *parser) optionIn(word string) (option, bool) {
	if len(word) < 2 || word[0] != '-' {
		return option{}, false
	}
	name, value, hasValue := strings.Cut(word, "=")
	o := option{name: name, value: value, hasValue: hasValue, matches: lists.Where(p.startingWith(name), p.isOffered)}
	switch short := word[:2]; {
	case slices.Contains(o.matches, name):
		o.matches = []string{name}
	case p.isOffered(short) && len(o.matches) == 0: // As in -O3.
		o = option{name: short, matches: []string{short}, value: word[2:], hasValue: true}
	}
	return o, len(o.matches) > 0 || !isNegativeNumber(word) && !strings.Contains(word, " ")
}

func (p *parser) isOffered(name string) bool {
	flag := p.byName[name]
	return flag != nil && (!flag.OnlyServe || p.entry != Module)
}

// valuesAt returns the words before the next flag.
func (p *parser) valuesAt(words []token) []token {
	end := slices.IndexFunc(words, func(w token) bool {
		_, isOption := p.optionIn(w.Text)
		return isOption
	})
	if end < 0 {
		return words
	}
	return words[:end]
}

// next reads one flag with its values, or one other word, and returns the rest.
func (p *parser) next(words []token) []token {
	word, rest := words[0], words[1:]
	o, isOption := p.optionIn(word.Text)
	name := Word{Text: cmp.Or(word.spelt, o.name), Origin: word.Origin}
	switch {
	case word.Text == "--" && p.modelTaking() == NotTaken:
		p.fail(Fault{Kind: StrayWord, Word: word.Word})
		return nil
	case word.Text == "--":
		p.positionals = append(p.positionals, wordsOf(rest)...)
		return nil
	case word.Text == "-h" || word.Text == "--help":
		return rest
	case !isOption:
		p.positionals = append(p.positionals, word.Word)
		return rest
	case strings.Contains(o.name, Unknown):
		p.Unplaced = append(p.Unplaced, word.Word)
	case len(o.matches) > 1 && !p.areOneFlag(o.matches):
		p.fail(Fault{Kind: Ambiguous, Word: name, Instead: o.matches})
	case len(o.matches) == 0 || p.byName[o.matches[0]].Raises:
		p.fail(Fault{Kind: NoSuchFlag, Word: name, Instead: p.names})
	default:
		return p.take(Use{Flag: p.byName[o.matches[0]], Name: name, Dotted: word.key != ""}, o, word, rest)
	}
	if o.hasValue {
		return rest
	}
	return p.skipValues(rest)
}

// skipValues passes over what may belong to a flag that is not known.
func (p *parser) skipValues(words []token) []token {
	values := p.valuesAt(words)
	for i, value := range values {
		if i > 0 && value.isWhollyUnknown() {
			p.Unplaced = append(p.Unplaced, value.Word)
		}
	}
	return words[len(values):]
}

// take gives a flag its values, and returns the rest.
func (p *parser) take(use Use, o option, word token, rest []token) []token {
	flag, available := use.Flag, p.valuesAt(rest)
	switch {
	case o.hasValue:
		use.Values = []Word{{Text: o.value, Origin: word.Origin}}
	case flag.Count == One || flag.Count == AtMostOne:
		use.Values = wordsOf(lists.First(available, 1))
	case flag.Count != None:
		use.Values = wordsOf(available)
	}
	if !o.hasValue {
		rest = rest[len(use.Values):]
	}

	switch {
	case flag.IsSwitch() && o.hasValue:
		p.fail(Fault{Kind: ValueAfterSwitch, Word: use.Name, Value: use.Values[0]})
	case flag.IsSwitch() && len(available) > 0 && !p.mayBeModel(available[0].Word) && !available[0].isWhollyUnknown():
		p.fail(Fault{Kind: ValueAfterSwitch, Word: use.Name, Value: available[0].Word})
		rest = rest[1:]
	case len(use.Values) == 0 && (flag.Count == One || flag.Count == AtLeastOne):
		p.fail(Fault{Kind: ValueMissing, Word: use.Name, Wanted: flag.Wanted()})
	default:
		use.Members = p.judgeValues(use)
	}
	p.Uses = append(p.Uses, use)
	return rest
}

// judgeValues returns the members of those that are JSON.
func (p *parser) judgeValues(use Use) (members []Member) {
	flag := use.Flag
	for _, value := range use.Values {
		for _, text := range value.alternatives() {
			shown := Word{Text: text, Options: value.Options, Origin: value.Origin}
			if p.Grammar.SizesInJSON && (flag.Type == Object || flag.Type == JSON) {
				text = withoutSizes(text)
			}
			if kind := flag.judge(text); kind != NoFault {
				p.fail(Fault{Kind: kind, Word: use.Name, Value: shown, Wanted: flag.Wanted(), Instead: flag.Choices})
				continue
			}
			if flag.Replaced[text] != "" {
				p.fail(Fault{Kind: IgnoredChoice, Word: use.Name, Value: shown})
			}
			for _, m := range Members(text) {
				members = append(members, m)
				p.judgeMember(use, m, shown)
			}
		}
	}
	return members
}

func (p *parser) judgeMember(use Use, m Member, value Word) {
	key := use.Flag.Keys[m.Key]
	switch kind := use.Flag.judgeMember(m); kind {
	case NoFault:
	case NoSuchKey, IgnoredKey:
		value.Text = ""
		p.fail(Fault{Kind: kind, Word: use.Name, Key: m.Key, Value: value, Instead: slices.Sorted(maps.Keys(use.Flag.Keys))})
	default:
		value.Text = m.Text()
		p.fail(Fault{Kind: kind, Word: use.Name, Key: m.Key, Value: value, Wanted: key.Wanted(), Instead: key.Choices})
	}
}

func (w Word) alternatives() []string {
	if len(w.Options) > 1 {
		return w.Options
	}
	return []string{w.Text}
}

func (w Word) isWhollyUnknown() bool { return strings.HasPrefix(w.Text, Unknown) && len(w.Options) < 2 }

// modelTaking says whether a word by itself is the model. SGLang's is moved behind --model-path beforehand.
func (p *parser) modelTaking() Taking {
	switch {
	case p.entry == SomeServer:
		return Allowed
	case p.entry == Module:
		return p.Grammar.ModuleModel
	case p.Grammar.ServeModel == Moved:
		return NotTaken
	}
	return p.Grammar.ServeModel
}

func (p *parser) mayBeModel(word Word) bool {
	isGuess := p.entry == SomeServer && isTruth(word.Text) // Its model may come from elsewhere.
	return len(p.positionals) == 0 && p.modelTaking() != NotTaken && !isGuess
}

// placeModel takes the first word that belongs to no flag for the model. The others are stray.
func (p *parser) placeModel(c Command) {
	stray := p.positionals
	// An unknown word beside a --model is more likely to be further flags.
	if len(stray) > 0 && p.modelTaking() != NotTaken && (!stray[0].isWhollyUnknown() || !p.Passes("--model")) {
		stray = stray[1:]
	}
	isAfterUnknown := false
	for _, word := range stray {
		if isAfterUnknown = isAfterUnknown || word.isWhollyUnknown(); word.isWhollyUnknown() {
			p.Unplaced = append(p.Unplaced, word)
		} else if !isAfterUnknown { // That may be a flag, and this its value.
			p.fail(Fault{Kind: StrayWord, Word: word})
		}
	}

	required, isRequired := lists.Find(p.Flags, func(f Flag) bool { return f.IsRequired && !p.Passes(f.Name()) })
	isUnread := c.Config == nil && slices.ContainsFunc(c.Words, func(w Word) bool { return w.Text == "--config" })
	if p.entry != SomeServer && len(p.Unplaced) == 0 && !isUnread && (isRequired || p.modelTaking() == Needed && len(p.positionals) == 0) {
		p.fail(Fault{Kind: ModelMissing, Word: Word{Origin: -1}, Wanted: required.Name()})
	}
}
