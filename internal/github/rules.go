package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// A Rule is one of a ruleset's.
type Rule struct {
	Type    string  `json:"type"`
	Pattern Pattern `json:"parameters"` // Of the types that end in _pattern.
}

// A Pattern constrains a branch's name, a commit's message or an address.
type Pattern struct {
	Operator string `json:"operator"`
	Text     string `json:"pattern"`
	Negate   bool   `json:"negate"`
}

// Allows reports whether a text passes. An error means that this is not known.
func (p Pattern) Allows(text string) (bool, error) {
	var matches bool
	var err error
	switch p.Operator {
	case "starts_with":
		matches = strings.HasPrefix(text, p.Text)
	case "ends_with":
		matches = strings.HasSuffix(text, p.Text)
	case "contains":
		matches = strings.Contains(text, p.Text)
	case "regex":
		matches, err = regexp.MatchString(p.Text, text)
	default:
		err = fmt.Errorf("its operator %q is new to imagebump", p.Operator)
	}
	return matches != p.Negate, err
}

// BranchRules returns the rules that a branch of this name would be under.
func (c *Client) BranchRules(ctx context.Context, branch string) ([]Rule, error) {
	return list[Rule](ctx, c.connection, "reading the rules for "+branch, "rules/branches/"+url.PathEscape(branch))
}

// ProtectionWantsSignatures reads a branch's classic protection, which is apart from
// its rules. Only an administrator's token may, so an error means that it is not known.
func (c *Client) ProtectionWantsSignatures(ctx context.Context, branch string) (bool, error) {
	var answer struct {
		Enabled bool `json:"enabled"`
	}
	_, err := c.do(ctx, http.MethodGet, "branches/"+url.PathEscape(branch)+"/protection/required_signatures", nil, &answer)
	if err = explain("reading the protection of "+branch, err); Status(err) == http.StatusNotFound {
		return false, nil
	}
	return answer.Enabled, err
}
