package engine

import (
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// A token is a word on its way to argparse.
type token struct {
	Word
	spelt string // The flag's name as it was written, if it has been rewritten to another.
	key   string // That it had after a dot.
}

func wordsOf(tokens []token) []Word {
	return lists.Map(tokens, func(t token) Word { return t.Word })
}

func (w Word) as(text string) Word { return Word{Text: text, Origin: w.Origin} }

// rewrite does what the engine does to the words before argparse sees them.
func (p *parser) rewrite(c Command) []token {
	words := c.Words
	if p.entry != Module {
		words = p.afterServe(words)
	}
	return p.withoutDots(p.respelt(p.withConfig(words, c.Config)))
}

func indexOfOption(words []Word, name string) int {
	return slices.IndexFunc(words, func(w Word) bool { return w.Text == name || strings.HasPrefix(w.Text, name+"=") })
}

// cutOption takes a flag and its value out of some words. The value is nil if there is none.
func cutOption(words []Word, at int) (value *Word, rest []Word) {
	if _, text, hasValue := strings.Cut(words[at].Text, "="); hasValue {
		return new(words[at].as(text)), slices.Concat(words[:at], words[at+1:])
	}
	if at+1 == len(words) {
		return nil, words
	}
	return &words[at+1], slices.Concat(words[:at], words[at+2:])
}

// afterServe puts the model where the command `serve` wants it.
func (p *parser) afterServe(words []Word) []Word {
	g := p.Grammar
	if at := indexOfOption(words, "--model-type"); g.ServeOptions && at >= 0 {
		_, words = cutOption(words, at)
	}
	if p.entry == SomeServer || len(words) == 0 {
		return words
	}
	isUnknownBeside := words[0].isWhollyUnknown() && max(indexOfOption(words, "--model-path"), indexOfOption(words, "--model")) >= 0
	if g.ServeModel == Moved && !strings.HasPrefix(words[0].Text, "-") && !isUnknownBeside {
		return append([]Word{words[0].as("--model-path")}, words...)
	}
	switch at := indexOfOption(words, "--model"); {
	case at >= 0 && g.ModelOption == Refused && words[at].Text == "--model":
		p.fail(Fault{Kind: ModelAsOption, Word: words[at]})
	case at >= 0 && g.ModelOption == Moved:
		if model, rest := cutOption(words, at); model != nil {
			words = append([]Word{*model}, rest...)
		}
	}
	hasName := max(indexOfOption(words, "--served-model-name"), indexOfOption(words, "--served_model_name")) >= 0
	if g.NameNeedsModel && hasName && strings.HasPrefix(words[0].Text, "-") && indexOfOption(words, "--config") < 0 {
		p.fail(Fault{Kind: ModelMissing, Word: Word{Origin: -1}})
	}
	return words
}

// withConfig puts the words of the file in the place of --config FILE.
func (p *parser) withConfig(words []Word, file *Config) []Word {
	rules := p.Grammar.Config
	isFlag := func(w Word) bool { return w.Text == "--config" }
	at := slices.IndexFunc(words, isFlag)
	if joined := indexOfOption(words, "--config"); rules.IsRead && at < 0 && joined >= 0 && p.isOffered("--config") {
		p.fail(Fault{Kind: IgnoredConfig, Word: words[joined].as("--config")})
	}
	if !rules.IsRead || at < 0 || at+1 == len(words) {
		return words
	}
	flag, name, rest := words[at], words[at+1], slices.Concat(words[:at], words[at+2:])
	fail := func(wanted string) { p.fail(Fault{Kind: BadConfig, Word: flag, Value: name, Wanted: wanted}) }
	switch extension := strings.ToLower(path.Ext(name.Text)); {
	case slices.ContainsFunc(rest, isFlag):
		fail("the only one")
	case isKnown(name.Text) && extension != ".yaml" && extension != ".yml":
		fail("a file whose name ends in .yaml or .yml")
	case file != nil && !file.IsMapping && (len(file.Settings) > 0 || !rules.MayBeEmpty):
		fail("a mapping of flags")
	}
	if file == nil || !file.IsMapping {
		return rest
	}

	var loaded []Word
	for _, setting := range file.Settings {
		loaded = append(loaded, p.wordsOfSetting(setting)...)
	}
	first := 0 // How many words stay in front.
	switch hasModel := at > 0 && !strings.HasPrefix(words[0].Text, "-"); {
	case p.entry == Module && rules.AfterFirst && at == 0:
		return slices.Concat(words[:1], loaded, words[2:])
	case p.entry == Module && rules.AfterFirst, hasModel:
		first = 1
	case p.entry == Serve && p.Grammar.Underscores && (!rules.HasModel || indexOfOption(loaded, "--model") < 0):
		p.fail(Fault{Kind: ModelMissing, Word: Word{Origin: -1}})
	}
	return slices.Concat(rest[:first], loaded, rest[first:])
}

func (p *parser) wordsOfSetting(s Setting) []Word {
	rules, name := p.Grammar.Config, s.Key.as("--"+s.Key.Text)
	field := strings.ReplaceAll(s.Key.Text, "-", "_")
	stores := func(is func(Flag) bool) bool {
		return slices.ContainsFunc(p.Flags, func(f Flag) bool { return is(f) && f.FieldName() == field })
	}
	texts := lists.Map(s.Values, func(w Word) string { return w.Text })
	switch isTruth := s.Shape == True || s.Shape == False; {
	case rules.OnlyPlain && stores(func(f Flag) bool { return f.HasAction }):
		p.fail(Fault{Kind: NotInConfig, Word: name})
		return nil
	case isTruth && rules.SpellsTruth && !stores(Flag.IsSwitch):
		return []Word{name, s.Key.as(strconv.FormatBool(s.Shape == True))}
	case s.Shape == False, s.Shape == Sequence && rules.SpreadsLists && len(texts) == 0:
		return nil
	case s.Shape == Sequence && !rules.SpreadsLists:
		return []Word{name, s.Key.as("['" + strings.Join(texts, "', '") + "']")}
	case s.Shape == Mapping && !rules.WritesJSON:
		return []Word{name, s.Key.as(strings.ReplaceAll(texts[0], `"`, "'"))}
	}
	return append([]Word{name}, s.Values...)
}

// respelt reads underscores as dashes, and -O3 as what it stands for.
func (p *parser) respelt(words []Word) (tokens []token) {
	g := p.Grammar
	for i, word := range words {
		switch text := word.Text; {
		case g.Underscores && strings.HasPrefix(text, "--"):
			end := strings.IndexFunc(text+"=", func(r rune) bool { return r == '=' || r == '.' && g.KeysKeepThem })
			word.Text = strings.ReplaceAll(text[:end], "_", "-") + text[end:]
			tokens = append(tokens, token{Word: word})
		case g.Optimization == "" || !strings.HasPrefix(text, "-O"):
			tokens = append(tokens, token{Word: word})
		case strings.HasPrefix(text, "-O.") && g.DottedO != "":
			tokens = append(tokens, token{Word: word.as(g.DottedO + text[2:]), spelt: "-O"})
		case text != "-O":
			tokens = append(tokens, token{Word: word.as(g.Optimization + "=" + strings.TrimPrefix(text[2:], "=")), spelt: "-O"})
		case i+1 < len(words) && (isLevel(words[i+1].Text) || words[i+1].Text == Unknown):
			tokens = append(tokens, token{Word: word.as(g.Optimization), spelt: "-O"})
		default:
			tokens = append(tokens, token{Word: word})
		}
	}
	return tokens
}

// withoutDots turns --flag.key value into the flag with an object. The engine joins all such of one
// flag and puts them last, which refuses nothing more or less than this.
func (p *parser) withoutDots(words []token) (tokens []token) {
	var last []token
	for i := 0; i < len(words); i++ {
		word := words[i]
		spelt, value, hasValue := strings.Cut(word.Text, "=")
		name, key, isDotted := strings.Cut(spelt, ".")
		if !isDotted || p.Grammar.Dotted == "" || !strings.HasPrefix(spelt, p.Grammar.Dotted) {
			tokens = append(tokens, word)
			continue
		}
		flag := token{Word: word.as(name), spelt: word.spelt, key: key}
		origin := word.Word
		switch {
		case hasValue:
		case i+1 == len(words):
			p.fail(Fault{Kind: ValueMissing, Word: word.Word})
			continue
		default:
			i++
			value, origin = words[i].Text, words[i].Word
		}
		last = append(last, flag, token{Word: origin.as(p.objectWith(key, value))})
	}
	return append(tokens, last...)
}

// objectWith spells an object that has a value under a key with dots.
func (p *parser) objectWith(key, value string) string {
	quoted := func(text string) string {
		spelt, _ := json.Marshal(strings.ReplaceAll(text, Unknown, unknownNumber)) // A string cannot fail.
		return string(spelt)
	}
	key, isList := strings.CutSuffix(key, "+")
	switch {
	case !p.Grammar.DottedIsJSON:
		value = quoted(value)
	case isList:
		value = "[" + quoted(value) + "]"
	case p.Grammar.SizesInJSON && Size.reads(value) && !Integer.reads(value):
		value = "1"
	case !json.Valid(asGoJSON(value)):
		value = quoted(value)
	}
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		value = "{" + quoted(name) + ":" + value + "}"
	}
	return value
}
