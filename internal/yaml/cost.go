package yaml

import (
	"github.com/goccy/go-yaml/token"
)

// A cost is what parsing some tokens would take, or the limit that they pass.
type cost struct {
	work   int
	line   int
	excess string
}

// A level is a mapping or a list that is open at some token.
type level struct {
	indent int // Twice the column, and one more for a list, which may stand right below its key.
	keys   int
	path   int // The length of the keys down to its present value.
}

// A meter follows the structure of a block, roughly and without building it.
type meter struct {
	levels     []level
	brackets   int
	properties int          // Tags and anchors in a row, each of which nests.
	last       *token.Token // Comments aside.
	work       int
	paths      int
}

// measure keeps the parser from exhausting memory or time. Its depth is only an
// estimate; the exact limit is applied to the tree.
func measure(tokens token.Tokens) cost {
	const movesPerToken = 20_000 // For each empty value, the parser moves all later tokens.
	var m meter
	for i, t := range tokens {
		m.take(t)
		excess := m.excess()
		if i == maxTokens {
			excess = tooLong
		}
		if excess != "" {
			return cost{line: t.Position.Line, excess: excess}
		}
	}
	return cost{work: m.work + len(tokens) + len(tokens)*len(tokens)/movesPerToken}
}

func (m *meter) take(t *token.Token) {
	switch t.Type {
	case token.CommentType:
		return
	case token.TagType, token.AnchorType:
		m.properties++
	case token.SequenceStartType, token.MappingStartType:
		m.brackets, m.levels = m.brackets+1, append(m.levels, level{path: m.top().path})
	case token.SequenceEndType, token.MappingEndType:
		if m.brackets > 0 {
			m.brackets, m.levels = m.brackets-1, m.levels[:len(m.levels)-1]
		}
	case token.SequenceEntryType, token.MappingKeyType:
		if m.properties = 0; m.brackets == 0 {
			m.enter(level{indent: 2*t.Position.Column + 1})
		}
	case token.MappingValueType:
		m.takeKey()
	case token.CollectEntryType:
		m.properties = 0
	default:
	}
	m.last, m.paths = t, m.paths+m.top().path
}

func (m *meter) takeKey() {
	m.properties = 0
	switch {
	case m.last == nil:
	case m.brackets == 0:
		m.enter(level{2 * m.last.Position.Column, 1, len(m.last.Value)})
	default:
		m.levels = m.levels[:len(m.levels)-1]
		m.levels = append(m.levels, level{path: m.top().path + len(m.last.Value)})
	}
}

// enter begins an entry of a block, which ends those that are indented as far.
func (m *meter) enter(here level) {
	const keysPerToken = 100 // Passing so many earlier keys takes as long as one token.
	for ; len(m.levels) > 0 && m.top().indent >= here.indent; m.levels = m.levels[:len(m.levels)-1] {
		if m.top().indent == here.indent {
			here.keys += m.top().keys
		}
	}
	here.path += m.top().path
	m.levels, m.work = append(m.levels, here), m.work+here.keys/keysPerToken
}

func (m *meter) top() level {
	if len(m.levels) == 0 {
		return level{}
	}
	return m.levels[len(m.levels)-1]
}

func (m *meter) excess() string {
	switch {
	case m.top().keys > maxKeys:
		return tooWide
	case len(m.levels)+m.properties > 2*MaxDepth:
		return tooDeep
	case m.paths > maxPaths:
		return keysTooLong
	}
	return ""
}
