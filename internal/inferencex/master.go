package inferencex

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/yaml"
)

var templateKey = regexp.MustCompile(`^([._]|x-|<<$)`)

// isTemplate recognises an entry that exists only to be merged into others.
func isTemplate(pair yaml.Pair) bool {
	return pair.Value.Anchor != "" && (pair.Value.Get("runner") == nil || templateKey.MatchString(pair.Key))
}

func (l Layout) scenariosOf(body *yaml.Node) []string {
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

// Pins returns the pins of master files, in their order. A recipe is a
// top-level key with an image.
func (r *Reader) Pins(paths []string) ([]*repo.Pin, error) {
	found := make([][]*repo.Pin, len(paths))
	if err := lists.Parallel(len(paths), 4, func(i int) error {
		file, err := r.readYAML(paths[i])
		if err == nil {
			found[i], err = r.recipesIn(file)
		}
		return err
	}); err != nil {
		return nil, err
	}
	pins, byKey := slices.Concat(found...), map[string]*repo.Pin{}
	for _, p := range pins {
		if first := byKey[p.Key]; first != nil {
			message := fmt.Sprintf("duplicate recipe %q, first at %s:%d; rename or remove one", p.Key, first.Place().Path, first.KeyLine)
			return nil, &yaml.Error{Path: p.Place().Path, Line: p.KeyLine, Message: message}
		}
		byKey[p.Key] = p
	}
	return pins, nil
}

// Moved returns the keys of a master file whose image differs in another tree.
// A file that cannot be read moves nothing, since it cannot be swept either.
func (r *Reader) Moved(other fs.FS, path string) []string {
	ours, ourErr := yaml.ReadBytes(r.fsys, path)
	theirs, theirErr := yaml.ReadBytes(other, path)
	if ourErr != nil || theirErr != nil {
		return nil
	}
	recipes := func(data []byte) (pins []*repo.Pin) {
		if file, err := yaml.Parse(path, data); err == nil {
			pins, _ = r.recipesIn(site.NewYAML(file))
		}
		return pins
	}
	ours, theirs = yaml.Differing(ours, theirs)
	return repo.Changed(recipes(theirs), repo.ByKey(recipes(ours)))
}

func (r *Reader) recipesIn(file site.YAML) ([]*repo.Pin, error) {
	defer file.DropDocuments()
	var pins []*repo.Pin
	for _, document := range file.Documents {
		for _, pair := range document.Pairs {
			if !file.Visit(pair.Value) {
				return nil, file.Overrun()
			}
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
			p := r.recipe(file, pair, image)
			if len(p.Links) > mostLinks {
				return nil, file.Errorf(pair.Line, "the recipe %q names more than the limit of 2,000 companions; split it", pair.Key)
			}
			pins = append(pins, p)
		}
	}
	return pins, file.Overrun()
}

func (r *Reader) recipe(file site.YAML, entry, image yaml.Pair) *repo.Pin {
	body, imageSite := entry.Value, file.Site(image.Value)
	p := &repo.Pin{Key: entry.Key, KeyLine: entry.Line, Image: imageSite.Image(), Runner: body.Get("runner").Text(), Scenarios: r.layout.scenariosOf(body)}
	p.Settings = file.Assigned(body)
	p.Sites = append([]site.Site{imageSite}, repo.Spelling(p.Settings, p.Image)...)
	p.FirstLine, p.LastLine = span(file, entry.Line)
	p.Hold = repo.HoldAt(file.Line, image.Line, image.Value.Line, entry.Line)
	p.SKU, _, _ = strings.Cut(strings.TrimPrefix(strings.ToLower(p.Runner), "cluster:"), "-")
	if slices.Contains(p.Scenarios, r.layout.AgenticScenario) {
		p.Kinds = append(p.Kinds, repo.Agentic)
	}
	if slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(body.Get("multinode").Text())) {
		p.Kinds = append(p.Kinds, repo.Multinode)
	}
	p.Family = strings.TrimSuffix(p.Key, "-mtp") // Where nothing says which recipes are siblings.
	if prefix := body.Get("model-prefix").Text(); prefix != "" {
		parts := lists.Where([]string{prefix, body.Get("precision").Text(), p.SKU, body.Get("framework").Text()}, func(part string) bool { return part != "" })
		p.Curve = strings.ToLower(strings.Join(parts, "-"))
		p.Family = p.Curve
		for _, kind := range slices.Backward(p.Kinds) {
			p.Family += "-" + kind
		}
	}
	p.Model = cmp.Or(body.Get("model-prefix").Text(), strings.Split(p.Key, "-")[0])
	p.Points, p.Jobs = sweepSize(body, p.Is(repo.Multinode))
	p.Links = r.links(file, p, body)
	p.Start = r.start(file, p, body)
	return p
}

// span returns an entry's first and last line, with the comments right above it.
func span(file site.YAML, keyLine int) (first, last int) {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	first, last = keyLine, keyLine
	for repo.IsComment(file.Line(first - 1)) {
		first--
	}
	for number := last + 1; number <= file.Lines(); number++ {
		switch line := file.Line(number); {
		case strings.TrimSpace(line) == "":
		case indent(line) > indent(file.Line(keyLine)):
			last = number
		case !repo.IsComment(line):
			return first, last
		}
	}
	return first, last
}
