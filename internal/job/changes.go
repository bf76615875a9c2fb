package job

import (
	"context"
	"errors"
	"fmt"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/text"
)

// Changes names two versions of an engine, and perhaps the pins that matter.
type Changes struct {
	Engine, From, To string
	Filter           []string
}

// Do needs a repository only for a filter.
func (c Changes) Do(ctx context.Context, j Job) (all bumper.Differences, err error) {
	if j.SourceURL == "off" {
		return all, errors.New("changes reads the engine's source, which is off; leave --source-url and IMAGEBUMP_SOURCE_URL out")
	}
	j.trustsCachedTags = c.From != "latest" && c.To != "latest"
	var s session
	if len(c.Filter) > 0 {
		s, err = j.openWorkTree(ctx)
	} else {
		s.close, err = j.withSource(&s.Rules, nil)
	}
	if err != nil {
		return all, err
	}
	defer s.close()
	all, err = bumper.Compare(ctx, s.Rules.Preflight.Source, c.Engine, c.From, c.To)
	if doubt, isDoubt := errors.AsType[*text.Doubt](err); isDoubt && doubt.Unwrap() != nil {
		return all, failure(fmt.Errorf("%w; check the network or --source-url", err))
	} else if isDoubt {
		return all, fmt.Errorf("%w; name a release such as v0.20.1, a commit, or latest", err)
	}
	if err != nil || len(c.Filter) == 0 {
		return all, err
	}
	return s.tree.Concerning(ctx, all, c.Filter...)
}
