// Package recipe reads benchmark recipes and the companion files that they name.
package recipe

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/parallel"
	"github.com/imagebump/imagebump/internal/yamlfile"
)

// A Recipe is a top-level key with an image.
type Recipe struct {
	Key     string
	File    *yamlfile.File
	KeyLine int
	Node    *yamlfile.Node // The image's value; recipes share it through an anchor.
	Image   tag.Reference

	Runner, SKU, Family string
	Curve               string // What its results are published under.
	Multinode, Agentic  bool
	Scenarios           []string
	Companions          []Link
	Settings            []Spelling // NAME=image in the recipe itself.

	Held       bool // By a comment on its image line.
	HoldReason string
}

// Paths returns the files that the patterns match, each once.
func Paths(fsys fs.FS, patterns []string) ([]string, error) {
	var paths []string
	for _, pattern := range patterns {
		matches, err := fs.Glob(fsys, pattern)
		if err != nil {
			return nil, fmt.Errorf("the pattern %q in files: %w", pattern, err)
		}
		for _, match := range matches {
			path, err := Resolve(fsys, match)
			if err != nil {
				return nil, &yamlfile.Error{Path: match, Message: err.Error() + "; replace the link by the file, or narrow `files` in the config"}
			}
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// Read returns the recipes of the files, in their order.
func (l Layout) Read(fsys fs.FS, paths []string) ([]*Recipe, error) {
	files := make([]*yamlfile.File, len(paths))
	if err := parallel.For(len(paths), 4, func(i int) (err error) {
		files[i], err = yamlfile.Read(fsys, paths[i])
		return err
	}); err != nil {
		return nil, err
	}
	var recipes []*Recipe
	byKey := map[string]*Recipe{}
	for _, file := range files {
		found, err := l.inFile(file)
		if err != nil {
			return nil, err
		}
		for _, r := range found {
			if first := byKey[r.Key]; first != nil {
				return nil, file.Errorf(r.KeyLine, "duplicate recipe %q, first at %s:%d; rename or remove one", r.Key, first.File.Path, first.KeyLine)
			}
			byKey[r.Key] = r
		}
		recipes = append(recipes, found...)
	}
	return recipes, nil
}

func (l Layout) inFile(file *yamlfile.File) ([]*Recipe, error) {
	var recipes []*Recipe
	for _, document := range file.Documents {
		for _, pair := range document.Pairs {
			image := pair.Value.Entry("image")
			if image.Value == nil || isTemplate(pair) {
				continue
			}
			if again, ok := pair.Value.Repeated("image"); ok {
				return nil, file.Errorf(again.Line, "duplicate image in recipe %q; keep one", pair.Key)
			}
			if strings.TrimSpace(image.Value.Text()) == "" {
				return nil, file.Errorf(image.Line, "the image of recipe %q is not a name; write it as repository:tag", pair.Key)
			}
			recipes = append(recipes, l.newRecipe(file, pair, image))
		}
	}
	file.DropDocuments()
	return recipes, nil
}

var templateKey = regexp.MustCompile(`^([._]|x-|<<$)`)

// isTemplate recognises an entry that exists only to be merged into others.
func isTemplate(pair yamlfile.Pair) bool {
	return pair.Value.Anchor != "" && (pair.Value.Get("runner") == nil || templateKey.MatchString(pair.Key))
}

var holdComment = regexp.MustCompile(`(?i)#\s*imagebump:\s*hold\b[\s:]*(.*)`)

func (l Layout) newRecipe(file *yamlfile.File, pair, image yamlfile.Pair) *Recipe {
	body := pair.Value
	r := &Recipe{
		Key:       pair.Key,
		File:      file,
		KeyLine:   pair.Line,
		Node:      image.Value,
		Image:     ImageAt(image.Value),
		Runner:    body.Get("runner").Text(),
		Multinode: slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(body.Get("multinode").Text())),
		Scenarios: l.scenariosOf(body),
		Settings:  spellings(body),
	}
	r.Agentic, r.Companions = slices.Contains(r.Scenarios, l.AgenticScenario), l.links(r, body)
	r.SKU, _, _ = strings.Cut(strings.TrimPrefix(strings.ToLower(r.Runner), "cluster:"), "-")
	r.Family = familyOf(r, body)
	if prefix := body.Get("model-prefix").Text(); prefix != "" {
		r.Curve = strings.Join([]string{prefix, body.Get("precision").Text(), r.SKU, body.Get("framework").Text()}, " ")
	}
	for _, line := range []int{image.Line, image.Value.Line} {
		if m := holdComment.FindStringSubmatch(file.Line(line)); m != nil {
			r.Held, r.HoldReason = true, strings.TrimSpace(m[1])
		}
	}
	return r
}

func (l Layout) scenariosOf(body *yamlfile.Node) []string {
	scenarios := body.Get("scenarios")
	if scenarios == nil { // Older trees have only this kind, under another key.
		return []string{"fixed-seq-len"}
	}
	names := []string{"fixed-seq-len", l.AgenticScenario} // These may be merged in.
	for _, pair := range scenarios.Pairs {
		if !slices.Contains(names, pair.Key) && pair.Key != "<<" {
			names = append(names, pair.Key)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return scenarios.Get(name) == nil })
}

func familyOf(r *Recipe, body *yamlfile.Node) string {
	prefix := body.Get("model-prefix").Text()
	if prefix == "" { // Nothing says which recipes are siblings.
		return strings.TrimSuffix(r.Key, "-mtp")
	}
	parts := []string{prefix, body.Get("precision").Text(), r.SKU, body.Get("framework").Text()}
	if r.Multinode {
		parts = append(parts, "multinode")
	}
	if r.Agentic {
		parts = append(parts, "agentic")
	}
	return strings.ToLower(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "-"))
}

// Span returns the recipe's first and last line, with the comments right above it.
func (r *Recipe) Span() (first, last int) {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	isComment := func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \ufeff"), "#") }
	first, last = r.KeyLine, r.KeyLine
	for isComment(r.File.Line(first - 1)) {
		first--
	}
	for number := last + 1; number <= r.File.Lines(); number++ {
		switch line := r.File.Line(number); {
		case strings.TrimSpace(line) == "":
		case indent(line) > indent(r.File.Line(r.KeyLine)):
			last = number
		case !isComment(line):
			return first, last
		}
	}
	return first, last
}
