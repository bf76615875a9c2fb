package tree

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// Both engines and Helm read YAML 1.1, in which these are truth values.
var (
	isYes = regexp.MustCompile(`^(true|True|TRUE|yes|Yes|YES|on|On|ON)$`).MatchString
	isNo  = regexp.MustCompile(`^(false|False|FALSE|no|No|NO|off|Off|OFF)$`).MatchString
)

// Truth returns the value of a scalar that YAML 1.1 reads as true or false.
func (n *Node) Truth() (value, isTruth bool) {
	if !n.IsScalar() || !n.IsPlain {
		return false, false
	}
	return isYes(n.String()), isYes(n.String()) || isNo(n.String())
}

// Settings reads a mapping of flags without their dashes, as both engines' config files have.
func Settings(mapping *Node) []launch.ConfigSetting {
	return lists.Map(mapping.Pairs(), func(e Entry) launch.ConfigSetting {
		s := launch.ConfigSetting{Key: e.Key}
		switch value, isTruth := e.Value.Truth(); {
		case isTruth && value:
			s.Shape = engine.True
		case isTruth:
			s.Shape = engine.False
		case e.Value.IsSequence():
			s.Shape, s.Values = engine.Sequence, lists.Map(e.Value.Items, (*Node).printed)
		case e.Value.IsMapping():
			s.Shape, s.Values = engine.Mapping, []launch.Text{launch.Plain(e.Value.json(0))}
		default:
			s.Values = []launch.Text{e.Value.printed()}
		}
		return s
	})
}

// Words spells such a mapping out, as a tool would that hands it to an engine. What is false or null is not passed.
func Words(mapping *Node) (words []launch.Word) {
	for i, s := range Settings(mapping) {
		isEmpty := s.Shape == engine.Sequence && len(s.Values) == 0
		if value := mapping.Entries[i].Value; value.IsNull() || isEmpty || s.Shape == engine.False || strings.EqualFold(value.String(), "false") {
			continue
		} else if strings.EqualFold(value.String(), "true") {
			s.Values = nil
		}
		words = append(words, launch.Word{Text: s.Flag()})
		if s.Shape == engine.True && strings.Contains(s.Key.Value, ".") {
			s.Values = []launch.Text{launch.Plain("true")}
		}
		words = append(words, lists.Map(s.Values, func(value launch.Text) launch.Word { return launch.Word{Text: value} })...)
	}
	return words
}

// printed is a value as Python prints it.
func (n *Node) printed() launch.Text {
	switch value, isTruth := n.Truth(); {
	case n.IsNull():
		return launch.Plain("None")
	case isTruth:
		return launch.Plain(map[bool]string{true: "True", false: "False"}[value])
	case !n.IsScalar():
		return launch.Plain(n.json(0))
	case n.IsPlain && otherBase.MatchString(n.String()):
		number, _ := strconv.ParseInt(n.String(), 0, 64) // The pattern has checked it.
		return launch.Plain(strconv.FormatInt(number, 10))
	}
	return WithoutPlaceholders(n.Text)
}

var otherBase = regexp.MustCompile(`^(0x[\da-fA-F]{1,15}|0b[01]{1,60})$`)

// json spells a value. Aliases could make it of any size, so what lies deep or far is left unknown.
func (n *Node) json(depth int) string {
	const deepest, mostItems = 3, 100
	var parts []string
	switch value, isTruth := n.Truth(); {
	case n.IsNull():
		return "null"
	case isTruth:
		return strconv.FormatBool(value)
	case n.IsScalar() && n.IsPlain && json.Valid([]byte(n.String())):
		return n.String()
	case n.IsScalar():
		spelt, _ := json.Marshal(WithoutPlaceholders(n.Text).Value) // A string cannot fail.
		return strings.ReplaceAll(string(spelt), `\u0000`, launch.Unknown)
	case depth == deepest || len(n.Items)+len(n.Entries) > mostItems:
		return launch.Unknown
	case n.IsSequence():
		return "[" + strings.Join(lists.Map(n.Items, func(item *Node) string { return item.json(deepest) }), ",") + "]"
	}
	for _, e := range n.Entries {
		parts = append(parts, strconv.Quote(e.Key.Value)+":"+e.Value.json(depth+1))
	}
	return "{" + strings.Join(parts, ",") + "}"
}
