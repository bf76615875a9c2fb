package bumper

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/changelog"
	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/yamlfile"
)

// A File is one file before and after a change.
type File struct {
	Path     string
	Old, New []byte
	// Changelog marks the file whose last placeholder is to become the pull request's URL.
	Changelog bool
	Warning   string
}

// Files returns what the change rewrites, with the changelog last.
func (c Change) Files() ([]File, error) { return files([]Change{c}) }

// Files returns what all changes together rewrite, with one entry for each.
func (p *Plan) Files() ([]File, error) { return files(p.Changes) }

func files(changes []Change) ([]File, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	// A file that is named in two ways is parsed twice, so the first parse speaks for it.
	sources, edits := map[string]*yamlfile.File{}, map[string][]yamlfile.Edit{}
	add := func(file *yamlfile.File, more ...yamlfile.Edit) {
		if sources[file.Path] == nil && len(more) > 0 {
			sources[file.Path] = file
		}
		if sources[file.Path] == file {
			edits[file.Path] = append(edits[file.Path], more...)
		}
	}
	for _, c := range changes {
		for _, s := range c.subjects {
			add(s.File, s.imageEdit(recipe.Spelling{Node: s.Node, Image: s.Image}))
			for _, setting := range s.Settings {
				if setting.Image.Same(s.Image) {
					add(s.File, s.imageEdit(setting))
				}
			}
			for _, companion := range s.companions {
				for _, spelling := range companion.Spelling(s.Image) {
					add(companion.File, s.imageEdit(spelling))
				}
				moved, _ := s.frameworkEdits(companion)
				add(companion.File, moved...)
			}
		}
	}
	var all []File
	for _, path := range slices.Sorted(maps.Keys(sources)) {
		spliced, err := sources[path].Splice(edits[path])
		if err != nil {
			return nil, err
		}
		all = append(all, File{Path: path, Old: sources[path].Data, New: spliced})
	}
	return withEntries(all, changes)
}

func withEntries(all []File, changes []Change) ([]File, error) {
	tree := changes[0].subjects[0].tree
	if tree.rules.Changelog == "" {
		return all, nil
	}
	log, err := tree.changelog()
	if err != nil {
		return nil, err
	}
	file := File{Path: log.Path, Old: log.Data, New: log.Data, Changelog: true}
	if log.LacksNewline() {
		file.Warning = log.Path + " lacks its final newline, so one is added before the entry"
	}
	for _, c := range changes {
		entry := changelog.Entry{Descriptions: c.pull().Descriptions(), Link: tree.rules.Placeholder, Scenarios: []string{tree.rules.Layout.AgenticScenario}}
		for _, s := range c.subjects {
			entry.Keys = append(entry.Keys, s.Key)
			if !slices.Equal(s.Scenarios, entry.Scenarios) { // It would leave another scenario unswept.
				entry.Scenarios = nil
			}
		}
		entry.Keys = append(entry.Keys, restOfCurves(c.subjects)...)
		file.New = log.Append(file.New, entry)
	}
	return append(all, file), nil
}

// imageEdit keeps the spelling that the image has at that very place.
func (s *subject) imageEdit(spelling recipe.Spelling) yamlfile.Edit {
	node, old, to := spelling.Node, spelling.Image, s.reference(s.target)
	return yamlfile.Edit{Node: node, Old: old.String(), New: old.Moved(to.Repository(), to.Tag, to.Digest).String()}
}

// frameworkEdits moves the identity.frameworks entries that spell the old tag or
// version, and points out the others.
func (s *subject) frameworkEdits(c *recipe.Companion) (edits []yamlfile.Edit, stale []text.Phrase) {
	if len(c.Spelling(s.Image)) == 0 { // It runs an alias, which stays.
		return nil, nil
	}
	from, to := s.pin, s.target
	bare := func(version string) string { return strings.TrimPrefix(version, "v") }
	successors := map[string]string{}
	for _, pair := range [][2]string{{from.Name, to.Name}, {from.Version.Text, to.Version.Text}, {bare(from.Version.Text), bare(to.Version.Text)}} {
		if pair[0] != "" && pair[1] != "" {
			successors[pair[0]] = pair[1]
		}
	}
	engine := strings.ReplaceAll(s.home.engine, "-", "_")
	for _, frameworks := range c.Frameworks {
		node := frameworks.Get(engine)
		switch successor, spelt := successors[node.Text()]; {
		case node.Text() == "" || successor == node.Value:
		case spelt:
			edits = append(edits, yamlfile.Edit{Node: node, Old: node.Value, New: successor})
		default:
			stale = append(stale, text.StaleFramework(c.File.Path, node.Line, engine, node.Value))
		}
	}
	return edits, stale
}

// staleComments finds the comments that name the old tag: above and within the
// recipe, and anywhere in its companions.
func (s *subject) staleComments() []text.Phrase {
	if s.pin.Name == "" || s.pin.Name == s.target.Name {
		return nil
	}
	mention := regexp.MustCompile(`(^|\s)#(.*[^\w.-])?` + regexp.QuoteMeta(s.pin.Name) + `\.?([^\w.-]|$)`)
	var notes []text.Phrase
	search := func(file *yamlfile.File, first, last int) {
		for number := first; number <= last; number++ {
			if mention.MatchString(file.Line(number)) {
				notes = append(notes, text.StaleComment(file.Path, number))
			}
		}
	}
	first, last := s.Span()
	search(s.File, first, last)
	for _, companion := range s.companions {
		search(companion.File, 1, companion.File.Lines())
	}
	return notes
}

// restOfCurves returns the agentic keys that stay, but whose results a sweep of
// the moving ones would replace.
func restOfCurves(moving []*subject) (keys []string) {
	tree := moving[0].tree
	for _, r := range tree.recipes {
		onCurve := slices.ContainsFunc(moving, func(s *subject) bool { return s.Agentic && s.Curve == r.Curve })
		moves := slices.ContainsFunc(moving, func(s *subject) bool { return s.Key == r.Key })
		if tree.rules.WholeCurves && tree.rules.Changelog != "" && r.Agentic && r.Curve != "" && onCurve && !moves {
			keys = append(keys, r.Key)
		}
	}
	return keys
}
