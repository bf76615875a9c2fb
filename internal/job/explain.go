package job

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
)

// An Explain names one pin of the work tree, or a file that has or starts some.
type Explain struct{ Key string }

// Do gives the reasons for each.
func (x Explain) Do(ctx context.Context, j Job) (all []bumper.Explanation, err error) {
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return nil, err
	}
	defer s.close()
	keys := []string{x.Key}
	isKey := slices.ContainsFunc(s.tree.Pins(), func(r bumper.Result) bool { return strings.EqualFold(r.Key, x.Key) })
	if path, isFile := j.fileNamed(x.Key); isFile && !isKey {
		if keys = s.tree.KeysIn(path); len(keys) == 0 {
			return nil, fmt.Errorf("%s has no pin, and is no part of a launch; if it has an engine's arguments, name it under `launches` in the config", path)
		}
	}
	var explained Result
	for _, key := range keys {
		e, err := s.tree.Explain(ctx, s.registry, j.Now(), key)
		if err != nil {
			return nil, err
		}
		all, explained.Recipes = append(all, e), append(explained.Recipes, e.Recipe)
	}
	return all, explained.failure()
}
