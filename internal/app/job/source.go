package job

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/base/lists"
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
	c, err := s.plan.Retarget(ctx, planTargets(targets))
	return s.change(c), err
}

func (s source) Has(image, sku string) bool { return s.tree.Has(image, sku) }

// Changed is asked about other people's pull requests.
func (s source) Changed(before, after fs.FS, paths []string) []string {
	return s.tree.Moved(before, after, paths)
}

func (s source) Recheck(_ context.Context, base, root fs.FS) (func(gitops.Target) bool, error) {
	later, err := s.reload(base, root)
	if err != nil {
		return nil, fmt.Errorf("the base branch has moved during the run: %w", err)
	}
	return func(t gitops.Target) bool { return s.plan.Overtaken(later, bumper.Target(t)) }, nil
}

func (s source) RetargetAnyway(ctx context.Context, targets []gitops.Target) (gitops.Change, error) {
	c, err := s.plan.RetargetAnyway(ctx, planTargets(targets))
	return s.change(c), err
}

func planTargets(targets []gitops.Target) []bumper.Target {
	return lists.Map(targets, func(t gitops.Target) bumper.Target { return bumper.Target(t) })
}

func (s source) Model(key string) string      { return s.tree.Model(key) }
func (s source) Points(key string) int        { return s.tree.Points(key) }
func (s source) Passes(key, flag string) bool { return s.tree.Passes(key, flag) }
func (s source) SweptIn(keys []string) []int  { return s.tree.SweptIn(keys) }

// preview adds the points of the recipes that ride along, which gitops.Preview cannot be told of.
func (s session) preview(ctx context.Context, plan *bumper.Plan, policy gitops.Policy) []gitops.Outcome {
	outcomes := gitops.Preview(ctx, source{s, plan}, policy)
	for i, o := range outcomes {
		for _, key := range plan.Inspector().Riders(o.Keys) {
			outcomes[i].Points += s.tree.Points(key)
		}
	}
	return outcomes
}
