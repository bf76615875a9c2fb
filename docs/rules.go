// Package docs gives the binary the part of the manual that it prints.
package docs

import (
	_ "embed" // For the page.
	"strings"
)

//go:embed rules.md
var rules string

// A Rule is one section of rules.md.
type Rule struct {
	Name, Summary string
	Markdown      string // Without its heading.
}

// Rules returns them in the page's order.
func Rules() (all []Rule) {
	for _, section := range strings.Split(rules, "\n## ")[1:] {
		name, body, _ := strings.Cut(section, "\n\n")
		summary, _, _ := strings.Cut(body, ".\n")
		all = append(all, Rule{Name: name, Summary: summary, Markdown: body})
	}
	return all
}

// RuleNamed reports false if there is none.
func RuleNamed(name string) (Rule, bool) {
	for _, rule := range Rules() {
		if rule.Name == name {
			return rule, true
		}
	}
	return Rule{}, false
}

// URL leads to the rule's section.
func (r Rule) URL() string {
	return "https://github.com/imagebump/imagebump/blob/main/docs/rules.md#" + r.Name
}
