package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
)

// Modified returns the files that both commits have, with different contents. It
// starts no process, since it is asked about every open pull request.
func (r *Repo) Modified(ctx context.Context, from, to string) ([]string, error) {
	before, beforeErr := r.Tree(ctx, from)
	after, afterErr := r.Tree(ctx, to)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	a, _, beforeErr := before.find(".")
	b, _, afterErr := after.find(".")
	if err := cmp.Or(beforeErr, afterErr); errors.Is(err, fs.ErrNotExist) { // One lacks the working folder.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return modified(info{a, before.store}, info{b, after.store}, "")
}

func modified(a, b info, name string) (paths []string, err error) {
	switch {
	case a.hash == b.hash || a.IsDir() != b.IsDir():
		return nil, nil
	case !a.IsDir():
		return []string{name}, nil
	}
	ours, ourErr := a.store.list(a.entry)
	theirs, theirErr := b.store.list(b.entry)
	if err := cmp.Or(ourErr, theirErr); err != nil {
		return nil, err
	}
	for _, child := range slices.Sorted(maps.Keys(ours)) {
		if theirs[child] == nil {
			continue
		}
		below, err := modified(info{ours[child], a.store}, info{theirs[child], b.store}, path.Join(name, child))
		if err != nil {
			return nil, err
		}
		paths = append(paths, below...)
	}
	return paths, nil
}
