package bumper

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/internal/parallel"
	"github.com/imagebump/imagebump/internal/yamlfile"
)

// A Proposal is somebody's change, and what is known of its pull request.
type Proposal struct {
	Base, Head  fs.FS
	Repository  string  // owner/name; empty when unknown.
	Number      int     // 0 when unknown.
	URL         string  // The pull request's, to suggest as its pr-link.
	Title, Body *string // Nil when unknown.
}

// Severity says whether a finding fails the check.
type Severity string

// The severities of a finding.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// A Finding is one fault of a proposal.
type Finding struct {
	Rule       string   `json:"rule"`
	Severity   Severity `json:"severity"`
	File       string   `json:"file"`
	Line       int      `json:"line"`
	Key        string   `json:"key"`
	Message    string   `json:"message"`
	Suggestion string   `json:"suggestion,omitempty"`
}

// Check judges what a proposal changes, by the rules that the bot itself follows.
// Faults that the base already has are not the proposal's.
func Check(ctx context.Context, reg Registry, rules Rules, proposal Proposal) ([]Finding, error) {
	head, err := Load(proposal.Head, rules)
	if err != nil {
		return nil, err
	}
	c := checker{Proposal: proposal, head: head, base: loadBase(proposal.Base, head)}
	findings := c.images(ctx, newSurvey(head, reg, time.Time{}))
	for _, rule := range []func() ([]Finding, error){c.companions, c.changelog} {
		more, err := rule()
		if err != nil {
			return nil, err
		}
		findings = append(findings, more...)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	// Recipes that share an anchor or a companion share its fault.
	findings = slices.CompactFunc(findings, func(a, b Finding) bool {
		return a.File == b.File && a.Line == b.Line && a.Rule == b.Rule && a.Key != b.Key && a.Rule != ruleChangelogMissing
	})
	return append(findings, c.languages()...), ctx.Err()
}

type checker struct {
	Proposal
	base, head *Tree
}

// loadBase forgives a base that does not parse, since the proposal may be its
// repair. A recipe whose image stands in such a file counts as unchanged.
func loadBase(fsys fs.FS, head *Tree) *Tree {
	paths, _ := recipe.Paths(fsys, head.rules.Files)
	var recipes []*recipe.Recipe
	for _, path := range paths {
		found, err := recipe.Layout(head.rules.Layout).Read(fsys, []string{path})
		if err != nil {
			data, _ := yamlfile.ReadBytes(fsys, path)
			found = where(head.recipes, func(r *recipe.Recipe) bool {
				return bytes.Contains(data, []byte(r.Image.String())) && r.File.Path == path
			})
		}
		recipes = append(recipes, found...)
	}
	return newTree(fsys, head.rules, recipes)
}

// images checks the recipes that are new, or whose image or runner changed.
func (c checker) images(ctx context.Context, look *survey) []Finding {
	found := make([][]Finding, len(c.head.recipes))
	_ = parallel.For(len(found), parallel.Unlimited, func(i int) (err error) { // A failure is a finding.
		r := c.head.recipes[i]
		old, p := c.base.byKey[r.Key], c.head.product(r.Image.Repository())
		if p == nil || old != nil && old.Image.Same(r.Image) && old.SKU == r.SKU {
			return nil
		}
		s := &subject{Recipe: r, survey: look, runner: c.head.rules.runner(r.SKU), overrides: true}
		if found[i], err = s.checkImage(ctx, p, old); err != nil {
			found[i] = []Finding{s.finding("unverified", SeverityError, "%s could not be verified: %v", r.Image, err)}
		}
		return err
	})
	return slices.Concat(found...)
}

// companions reports the first companion that now differs from each recipe.
func (c checker) companions() ([]Finding, error) {
	var findings []Finding
	for _, r := range c.head.recipes {
		var differing []Finding
		old := c.base.byKey[r.Key]
		moved := old != nil && !old.Image.Same(r.Image)
		for _, setting := range r.Settings {
			if moved && setting.Image.Same(old.Image) {
				differing = append(differing, Finding{
					Rule: reasonCompanionMismatch, Severity: SeverityError, File: r.File.Path, Line: setting.Node.Line, Key: r.Key,
					Message: "this setting still has " + old.Image.String(), Suggestion: r.Image.String(),
				})
			}
		}
		for _, link := range r.Companions {
			name := link.Path
			if !c.touches(r, name) {
				continue
			}
			companion, err := c.head.companions[name].read()
			if err != nil {
				return nil, err
			}
			node := companion.Differing(r.Image, link.Selectors)
			if moved && node == nil && !slices.ContainsFunc(link.Selectors, func(s string) bool { return s != "" }) {
				for _, left := range companion.Spelling(old.Image) {
					node = cmp.Or(node, left.Node)
				}
			}
			if node != nil && !c.differedBefore(r, name, node) {
				theirs := recipe.ImageAt(node)
				differing = append(differing, Finding{
					Rule: reasonCompanionMismatch, Severity: SeverityError, File: companion.File.Path, Line: node.Line, Key: r.Key,
					Message:    "this file has " + theirs.String() + " and the recipe " + r.Image.String() + ", so the sweep would benchmark the wrong image",
					Suggestion: r.Image.String(),
				})
			}
		}
		for _, more := range differing[min(1, len(differing)):] {
			differing[0].Message += "; " + more.File + " differs too"
		}
		findings = append(findings, differing[:min(1, len(differing))]...)
	}
	return findings, nil
}

// touches reports whether the proposal changes a companion or its recipe's image.
// A path that leaves the repository is never followed.
func (c checker) touches(r *recipe.Recipe, name string) bool {
	path, err := c.head.companions[name].resolve()
	if err != nil {
		return false
	}
	old := c.base.byKey[r.Key]
	if old == nil || !old.Image.Same(r.Image) || !slices.ContainsFunc(old.Companions, func(l recipe.Link) bool { return l.Path == name }) {
		return true
	}
	before, _ := readIfPresent(c.Base, name)
	after, err := yamlfile.ReadBytes(c.Head, path)
	return err != nil || !bytes.Equal(before, after)
}

func (c checker) differedBefore(r *recipe.Recipe, name string, node *yamlfile.Node) bool {
	old := c.base.byKey[r.Key]
	if old == nil || !old.Image.Same(r.Image) || !slices.ContainsFunc(old.Companions, func(l recipe.Link) bool { return l.Path == name }) {
		return false
	}
	companion, err := c.base.companions[name].read()
	return err == nil && len(companion.Spelling(recipe.ImageAt(node))) > 0
}

// readIfPresent returns nothing for a file that is not in the repository.
func readIfPresent(fsys fs.FS, name string) ([]byte, error) {
	if path, err := recipe.Resolve(fsys, name); err == nil {
		return yamlfile.ReadBytes(fsys, path)
	}
	return nil, nil
}
