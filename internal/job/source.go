package job

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
)

// A source shows a plan to gitops, which knows nothing of recipes.
type source struct {
	*bumper.Tree
	bump.Inspector
	session session
	plan    *bumper.Plan
}

func (s session) source(plan *bumper.Plan) source {
	return source{Tree: s.tree, Inspector: plan.Inspector(), session: s, plan: plan}
}

func (s source) Changes() []bump.Change { return lists.Map(s.plan.Changes, s.change) }

func (s source) change(c bumper.Change) bump.Change {
	return bump.Change{Family: c.Family, Branch: c.Branch, Title: c.Title, Targets: c.Targets, Content: func() (bump.Content, error) {
		files, err := c.Files()
		content := bump.Content{Body: c.Body(), Message: c.CommitMessage(), Files: map[string][]byte{}}
		for _, file := range files {
			content.Files[file.Path] = file.New
			if file.Changelog {
				content.LinkFile, content.Placeholder = file.Path, s.session.Rules.Placeholder
			}
		}
		return content, err
	}}
}

func (s source) Assess(ctx context.Context, earlier bump.Target) bump.Standing {
	return s.plan.Assess(ctx, earlier)
}

func (s source) Retarget(ctx context.Context, targets []bump.Target) (bump.Change, error) {
	c, err := s.plan.Retarget(ctx, targets)
	return s.change(c), err
}

func (s source) RetargetAnyway(ctx context.Context, targets []bump.Target) (bump.Change, error) {
	c, err := s.plan.RetargetAnyway(ctx, targets)
	return s.change(c), err
}

func (s source) Recheck(base, root fs.FS) (func(bump.Target) bool, error) {
	later, err := s.session.reload(base, root)
	if err != nil {
		return nil, fmt.Errorf("the base branch has moved during the run: %w", err)
	}
	return func(t bump.Target) bool { return s.plan.Overtaken(later, t) }, nil
}
