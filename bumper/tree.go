package bumper

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/changelog"
	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/yamlfile"
)

// A Tree is the recipes of one state of a repository.
type Tree struct {
	fsys     fs.FS
	rules    Rules
	products []product
	holds    []hold
	recipes  []*recipe.Recipe
	keys     []string
	byKey    map[string]*recipe.Recipe
	inUse    map[string][]tag.Reference // By SKU.

	// These are read only when a change needs them.
	changelog  func() (*changelog.Log, error)
	companions map[string]*companionFile // By the path that a recipe names.
}

// A companionFile is a path that recipes name as a companion.
type companionFile struct {
	resolve func() (string, error)
	read    func() (*recipe.Companion, error)
}

// Load reads the recipes of a repository. An error names the file to mend.
func Load(fsys fs.FS, rules Rules) (*Tree, error) {
	rules = rules.withDefaults()
	paths, err := recipe.Paths(fsys, rules.Files)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("no recipes: no file matches %s; run in the root of the recipe repository, give it with --dir, or set `files` in the config", strings.Join(rules.Files, " or "))
	}
	recipes, err := recipe.Layout(rules.Layout).Read(fsys, paths)
	if err != nil {
		return nil, err
	}
	if len(recipes) == 0 {
		return nil, fmt.Errorf("no recipes in %s: a recipe is a top-level key with an `image`; add one, or set `files` in the config", strings.Join(paths, ", "))
	}
	return newTree(fsys, rules, recipes), nil
}

func newTree(fsys fs.FS, rules Rules, recipes []*recipe.Recipe) *Tree {
	t := &Tree{
		fsys: fsys, rules: rules, products: rules.products(), recipes: recipes,
		byKey: map[string]*recipe.Recipe{}, inUse: map[string][]tag.Reference{}, companions: map[string]*companionFile{},
	}
	t.changelog = sync.OnceValues(t.openChangelog)
	for _, r := range recipes {
		t.keys, t.byKey[r.Key] = append(t.keys, r.Key), r
		t.inUse[r.SKU] = appendNew(t.inUse[r.SKU], r.Image)
		for _, link := range r.Companions {
			t.companions[link.Path] = newCompanionFile(fsys, link.Path)
		}
	}
	for _, h := range rules.Holds {
		t.holds = append(t.holds, newHold(h, t.keys))
	}
	return t
}

func newCompanionFile(fsys fs.FS, name string) *companionFile {
	c := &companionFile{resolve: sync.OnceValues(func() (string, error) { return recipe.Resolve(fsys, name) })}
	c.read = sync.OnceValues(func() (*recipe.Companion, error) {
		path, err := c.resolve()
		if err != nil {
			return nil, err
		}
		return recipe.ReadCompanion(fsys, path)
	})
	return c
}

func (t *Tree) openChangelog() (*changelog.Log, error) {
	path, err := recipe.Resolve(t.fsys, t.rules.Changelog)
	if err != nil {
		return nil, errors.New(t.rules.Changelog + " " + err.Error() + "; create it, or set `changelog` in the config to its path or to off")
	}
	data, err := yamlfile.ReadBytes(t.fsys, path)
	if err != nil {
		return nil, err
	}
	return changelog.Open(path, data)
}

// product returns nil for a repository that is not tracked.
func (t *Tree) product(repository string) *product {
	if i := slices.IndexFunc(t.products, func(p product) bool { return p.repository == repository }); i >= 0 {
		return &t.products[i]
	}
	return nil
}

// Has reports whether some recipe runs the image on the SKU.
func (t *Tree) Has(image, sku string) bool {
	wanted := tag.ParseReference(image)
	return slices.ContainsFunc(t.inUse[sku], func(used tag.Reference) bool { return sameImage(t.firstName(used), t.firstName(wanted)) })
}

// firstName spells an image in the first of its repository's names.
func (t *Tree) firstName(image tag.Reference) tag.Reference {
	if p := t.product(image.Repository()); p != nil {
		image.Name = cmp.Or(p.sameAs, p.repository)
	}
	return image
}

// sameImage compares digests only where both references have one.
func sameImage(a, b tag.Reference) bool {
	return a.Repository() == b.Repository() && a.Tag == b.Tag && (a.Digest == b.Digest || a.Digest == "" || b.Digest == "")
}

// Changed returns the keys of the recipes whose image differs in another tree.
func (t *Tree) Changed(other *Tree) []string {
	var keys []string
	for _, r := range t.recipes {
		if theirs := other.byKey[r.Key]; theirs != nil && !theirs.Image.Same(r.Image) {
			keys = append(keys, r.Key)
		}
	}
	return keys
}
