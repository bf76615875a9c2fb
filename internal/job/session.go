package job

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/engine/upstream"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/registry"
)

// A session is one state of the repository, read, and one look at the registries.
type session struct {
	config.Config
	tree     *bumper.Tree
	registry *registry.Client
	close    func()
	// reload reads a later state of the base branch. Nil for a work tree.
	reload func(base, root fs.FS) (*bumper.Tree, error)
}

func (j Job) newSession(fsys fs.FS, c config.Config) (s session, err error) {
	s.Config = c
	if s.registry, err = j.newRegistry(); err == nil {
		s.close, err = j.withSource(&s.Rules, s.registry)
	}
	load := bumper.Load
	if j.needsNoPins {
		load = bumper.LoadAny
	}
	if err == nil {
		s.tree, err = load(fsys, s.Rules)
	}
	if err != nil {
		return s, err
	}
	for _, warning := range s.tree.Warnings() {
		j.Log.Warn(warning)
	}
	return s, nil
}

// withSource lets the rules read the engines' source, models and images, until done is called.
func (j Job) withSource(rules *bumper.Rules, client *registry.Client) (done func(), err error) {
	if j.SourceURL == "off" {
		return func() {}, nil
	}
	if j.ModelURL != "off" {
		hub, err := upstream.NewHub(j.ModelURL, j.ModelToken, j.CacheDir, j.Log, clock.OrSystem(j.Clock))
		if err != nil {
			return nil, err
		}
		rules.Preflight.Models = hub
	}
	rules.Preflight.Images = rememberedImages{client: client, memory: upstream.NewImages(j.CacheDir)}
	if j.SourceURL == "builtin" {
		rules.Preflight.Source = engine.Builtin{}
		return func() {}, nil
	}
	reader, err := upstream.New(j.SourceURL, j.CacheDir, clock.OrSystem(j.Clock))
	if err != nil {
		return nil, err
	}
	reader.SignIn(j.GitHub.server(), j.GitHub.Token)
	reader.TrustsCachedTags = j.trustsCachedTags
	isUpstream := strings.TrimSuffix(cmp.Or(j.SourceURL, upstream.DefaultURL), "/") == upstream.DefaultURL
	rules.Preflight.Source = engine.Builtin{Live: reader, IsUpstream: isUpstream, WantsNewest: !j.trustsCachedTags}
	reader.Progress.To, reader.Progress.Terminal = j.Progress, j.Watched
	return reader.Close, nil
}

func (j Job) newRegistry() (*registry.Client, error) {
	j.Registry.Log, j.Registry.Clock = j.Log, j.Clock
	return registry.New(j.Registry)
}

func (j Job) openWorkTree(ctx context.Context) (session, error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return session{}, err
	}
	c, err := j.readConfig(folder, folder)
	if err != nil {
		return session{}, err
	}
	return j.newSession(folder.Files, c)
}

// warned logs what is amiss with the files of a change.
func (j Job) warned(files []bumper.File, err error) ([]bumper.File, error) {
	for _, file := range files {
		if file.Warning != "" {
			j.Log.Warn(file.Warning)
		}
	}
	return files, err
}

// tryChangelog finds a changelog that takes no entry before anything is written.
func (j Job) tryChangelog(plan *bumper.Plan) (err error) {
	if len(plan.Changes) > 0 {
		_, err = j.warned(plan.Changes[0].Files())
	}
	return err
}

// openEditor waits for its turn at the work tree, and finishes what an interrupted command has left.
func (j Job) openEditor(ctx context.Context) (*git.Editor, error) {
	editor, err := git.OpenEditor(ctx, j.Dir)
	if err != nil {
		return nil, Failure{err}
	}
	finished, err := editor.Finish()
	if err != nil {
		return nil, Failure{errors.Join(err, editor.Close())}
	}
	if len(finished) > 0 {
		j.Log.Warn("an interrupted bump was finished first", "files", strings.Join(finished, ", "))
	}
	return editor, nil
}
