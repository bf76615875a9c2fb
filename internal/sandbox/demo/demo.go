// Package demo sets the stage for imagebump demo: a small made-up recipe
// repository in a sandbox.
package demo

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/sandbox"
)

var (
	//go:embed recipes
	recipes embed.FS
	//go:embed images.txt
	images string
)

// A Stage is a sandbox, and a checkout of its repository.
type Stage struct {
	*sandbox.Sandbox
	Checkout string
	Source   string // The folder with the made-up engine.
	dir      *git.TempDir
}

// Set builds a Stage in a temporary folder, which Strike removes.
func Set() (*Stage, error) {
	dir, err := git.NewTempDir()
	if err != nil {
		return nil, err
	}
	s := &Stage{Checkout: filepath.Join(dir.Path, "checkout"), Source: filepath.Join(dir.Path, "source"), dir: dir}
	if s.Sandbox, err = sandbox.New(time.Now()); err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	if err := s.fill(); err != nil {
		return nil, errors.Join(fmt.Errorf("setting up the demo: %w; it needs git on the PATH", err), s.Strike())
	}
	return s, nil
}

func (s *Stage) fill() error {
	root, err := fs.Sub(recipes, "recipes")
	if err != nil {
		return err
	}
	files, err := sandbox.ReadFiles(root)
	if err == nil {
		err = s.Host(s.dir.Path, files)
	}
	if err != nil {
		return err
	}
	s.GitHub.Git("clone", "--quiet", s.GitHub.Path(), s.Checkout)
	return errors.Join(s.publishEngine(), s.GitHub.Err(), s.Registry.Load(images, s.Clock.Now()))
}

// Strike stops the sandbox and removes its folder.
func (s *Stage) Strike() error {
	s.Close()
	return s.dir.Remove()
}
