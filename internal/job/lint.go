package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A Lint says which launches of the work tree to judge.
type Lint struct {
	Arguments       []string // Terms of a filter, or paths of files.
	Against, Engine string
	Fix, Diff       bool
	Stdin           io.Reader // For the argument "-".
}

// Linted is what a lint has found, and the files that it has mended.
type Linted struct {
	bumper.Linted
	Mended []bumper.Finding
	Files  []bumper.File // What --fix would write, if only the diff was asked for.
}

// Do returns a [Failure] if an error remains.
func (l Lint) Do(ctx context.Context, j Job) (Linted, error) {
	found, err := l.Find(ctx, j)
	result := Linted{Linted: found}
	if err == nil && l.Diff {
		result.Files, err = found.Fixed()
	} else if err == nil && l.Fix {
		result, err = l.mend(ctx, j, found)
	}
	if errs := Errors(result.Findings); errs > 0 {
		err = cmp.Or(err, failure(fmt.Errorf("lint found %s", text.Count(errs, "error"))))
	}
	if found.Failure != nil {
		err = cmp.Or(err, failure(fmt.Errorf("%w; %s", found.Failure, text.SourceAdvice)))
	}
	return result, err
}

// Find only looks.
func (l Lint) Find(ctx context.Context, j Job) (bumper.Linted, error) {
	j.trustsCachedTags, j.needsNoPins = l.Against != "latest", true
	s, err := j.openWorkTree(ctx)
	if err != nil {
		return bumper.Linted{}, err
	}
	defer s.close()
	request := bumper.Lint{Against: l.Against, Engine: l.Engine}
	for _, argument := range l.Arguments {
		if argument == "-" && l.Stdin != nil {
			const largest = 2 << 20
			if request.Input, err = io.ReadAll(io.LimitReader(l.Stdin, largest)); err != nil {
				return bumper.Linted{}, fmt.Errorf("reading standard input: %w", err)
			}
		} else if path, isFile := j.fileNamed(argument); isFile && !filepath.IsLocal(path) {
			if request.Input, err = os.ReadFile(filepath.Join(j.Dir, path)); err != nil {
				return bumper.Linted{}, err
			}
		} else if isFile {
			request.Files = append(request.Files, path)
		} else {
			request.Filter = append(request.Filter, strings.TrimPrefix(argument, "./"))
		}
	}
	found, err := s.tree.Lint(ctx, request)
	if errors.Is(err, text.ErrSourceFailed) {
		err = failure(err)
	}
	return found, err
}

// mend writes the repairs, and looks again, since a new name may have faults of its own.
func (l Lint) mend(ctx context.Context, j Job, found bumper.Linted) (Linted, error) {
	files, err := found.Fixed()
	if err != nil || len(files) == 0 {
		return Linted{Linted: found}, err
	}
	editor, err := j.openEditor(ctx)
	if err != nil {
		return Linted{Linted: found}, err
	}
	defer editor.Close()
	if err := editor.Replace(ctx, lists.Map(files, asEdit)); err != nil {
		return Linted{Linted: found}, Failure{err}
	}
	after, err := l.Find(ctx, j)
	return Linted{Linted: after, Mended: lists.Where(found.Findings, func(f bumper.Finding) bool { return f.Fixable })}, err
}
