// Package python reads Python source as tokens and statements. It never runs any.
package python

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// A Kind is the sort of a token.
type Kind uint8

// The kinds of token.
const (
	Name      Kind = iota // Numbers too.
	String                // Its text is what stands between the quotes.
	Formatted             // An f-string, whose value cannot be known.
	Operator
)

// A Token is a word, a string or one character of punctuation.
type Token struct {
	Kind Kind
	Text string
}

// A Statement is one logical line.
type Statement struct {
	Indent int
	Tokens Tokens
}

var errUnbalanced = errors.New("a bracket or a string is not closed")

// Parse cuts source into statements. It fails on source that was cut short.
func Parse(source string) (statements []Statement, err error) {
	all := make(Tokens, 0, len(source)/12)
	first, depth, lineStart, indent := 0, 0, 0, 0
	for at := 0; at <= len(source); {
		c := byte('\n')
		if at < len(source) {
			c = source[at]
		}
		length, before := 1, len(all)
		switch {
		case c == '\n':
			if depth == 0 && len(all) > first {
				statements, first = append(statements, Statement{indent, all[first:len(all):len(all)]}), len(all)
			}
			lineStart = at + 1
		case c == ' ' || c == '\t' || c == '\r':
		case c == '#':
			comment, _, _ := strings.Cut(source[at:], "\n")
			length = len(comment)
		case c == '\\':
			length = len(source[at:]) - len(strings.TrimPrefix(strings.TrimPrefix(source[at+1:], "\r"), "\n"))
		case isWordByte(c) || c == '"' || c == '\'':
			var token Token
			if token, length = word(source[at:]); length == 0 {
				return nil, errUnbalanced
			}
			all = append(all, token)
		default:
			depth += nesting(source[at : at+1])
			all = append(all, Token{Operator, source[at : at+1]})
		}
		if before == first && len(all) > before {
			indent = at - lineStart
		}
		at += length
	}
	if depth != 0 {
		return nil, errUnbalanced
	}
	return statements, nil
}

func isWordByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' || c >= utf8.RuneSelf
}

// word reads a name or a string with its prefix. The length is 0 if a string has no end.
func word(source string) (token Token, length int) {
	const longestPrefix = 2
	for length < len(source) && isWordByte(source[length]) {
		length++
	}
	prefix, rest := source[:length], source[length:]
	if rest == "" || rest[0] != '"' && rest[0] != '\'' || length > longestPrefix || strings.Trim(prefix, "rRbBfFuU") != "" {
		return Token{Name, prefix}, length
	}
	quote := rest[:1]
	if strings.HasPrefix(rest, strings.Repeat(quote, 3)) {
		quote = rest[:3]
	}
	token.Kind = String
	if strings.ContainsAny(prefix, "fF") {
		token.Kind = Formatted
	}
	for i := len(quote); i < len(rest); i++ {
		switch {
		case rest[i] == '\\':
			i++
		case strings.HasPrefix(rest[i:], quote):
			token.Text = rest[len(quote):i]
			return token, length + i + len(quote)
		}
	}
	return token, 0
}

func nesting(operator string) int {
	switch operator {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}
