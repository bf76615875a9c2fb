package job

import (
	"context"
	"io/fs"
	"path"
	"slices"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
)

// A source shows a plan to gitops, which knows nothing of recipes.
type source struct {
	session
	plan *bumper.Plan
}

func (s source) Changes() []gitops.Change {
	changes := make([]gitops.Change, len(s.plan.Changes))
	for i, c := range s.plan.Changes {
		changes[i] = s.change(c)
	}
	return changes
}

func (s source) change(c bumper.Change) gitops.Change {
	change := gitops.Change{Family: c.Family, Branch: c.Branch, Title: c.Title}
	for _, t := range c.Targets {
		change.Targets = append(change.Targets, gitops.Target(t))
	}
	change.Content = func() (gitops.Content, error) {
		files, err := c.Files()
		content := gitops.Content{Body: c.Body(), Message: c.CommitMessage(), Files: map[string][]byte{}}
		for _, file := range files {
			content.Files[file.Path] = file.New
			if file.Changelog {
				content.LinkFile, content.Placeholder = file.Path, s.Rules.Placeholder
			}
		}
		return content, err
	}
	return change
}

func (s source) Assess(ctx context.Context, earlier gitops.Target) gitops.Standing {
	return gitops.Standing(s.plan.Assess(ctx, bumper.Target(earlier)))
}

func (s source) Retarget(ctx context.Context, targets []gitops.Target) (gitops.Change, error) {
	wanted := make([]bumper.Target, len(targets))
	for i, t := range targets {
		wanted[i] = bumper.Target(t)
	}
	c, err := s.plan.Retarget(ctx, wanted)
	return s.change(c), err
}

func (s source) Has(image, sku string) bool { return s.tree.Has(image, sku) }

// Changed reads each file alone, so that one that does not parse hides no other.
func (s source) Changed(before, after fs.FS, paths []string) []string {
	var keys []string
	for _, name := range paths {
		if !slices.ContainsFunc(s.Rules.Files, func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // The config has checked the pattern.
			return matched
		}) {
			continue
		}
		rules := bumper.Rules{Files: []string{name}}
		old, oldErr := bumper.Load(before, rules)
		if changed, err := bumper.Load(after, rules); oldErr == nil && err == nil {
			keys = append(keys, changed.Changed(old)...)
		}
	}
	return keys
}
