package sandbox

import (
	"path/filepath"
	"time"
)

// A Version is one commit of an engine's made-up source.
type Version struct {
	Tag   string // Empty for none.
	At    time.Time
	Files Files // Those that change.
}

// Publish makes the bare repository owner/name below root, and returns the
// commit of each version.
func Publish(root, repository string, versions ...Version) (commits []string, err error) {
	repo := bare{filepath.Join(root, repository)}
	if err := repo.create(); err != nil {
		return nil, err
	}
	for _, v := range versions {
		commit, err := repo.commit("heads/"+Main, repo.ref("heads/"+Main), "Release "+v.Tag, v.At, v.Files)
		if err == nil && v.Tag != "" {
			err = repo.setRef("tags/"+v.Tag, commit)
		}
		if err != nil {
			return nil, err
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

// HostSource serves the repositories below root as the service Source.
func (s *Sandbox) HostSource(root string) error { return s.listen(Source, ServeGit(root)) }
