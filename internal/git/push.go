package git

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/retry"
	"github.com/imagebump/imagebump/internal/secret"
)

// ErrMoved means that a push lost its lease: somebody else moved the branch.
var ErrMoved = errors.New("somebody else has just moved the branch")

// Push sets a branch of origin to a commit, or deletes it when commit is empty.
// The branch must be at lease, or absent when lease is empty.
func (s *Scratch) Push(ctx context.Context, branch, commit, lease string) error {
	ref := "refs/heads/" + branch
	for attempt := 1; ; attempt++ {
		out, err := s.text(ctx, "push", "--porcelain", "--no-verify", "--force-with-lease="+ref+":"+lease, "origin", commit+":"+ref)
		if err == nil {
			return nil
		}
		// A push can succeed and still fail to say so.
		refs, listErr := s.List(ctx, "refs/heads/*")
		switch folder := path.Dir(branch); {
		case listErr == nil && refs[ref] == commit:
			return nil
		case listErr == nil && refs[ref] != lease:
			return ErrMoved
		case refs["refs/heads/"+folder] != "":
			return fmt.Errorf("%w: a branch named %s exists, so git can make none beneath that name; rename or delete it", ErrRefused, folder)
		}
		if _, why, rejected := strings.Cut(out, "[remote rejected]"); rejected {
			why, _, _ = strings.Cut(why, "\n")
			err = fmt.Errorf("%w [remote rejected]%s", err, secret.Mask(why, s.token))
		}
		if lacksWorkflows.MatchString(err.Error()) {
			return fmt.Errorf("%w: %w; give the App write access to workflows, and its workflow the line `permission-workflows: write`, or add .github/workflows to `exclude` in the config", ErrWorkflows, err)
		}
		for _, refusal := range refusals {
			switch {
			case !refusal.says.MatchString(err.Error()):
				continue
			case refusal.lasting:
				return fmt.Errorf("%w: %w; %s", ErrRefused, err, refusal.advice)
			case attempt == retry.Attempts:
				return fmt.Errorf("%w; %s", err, refusal.advice)
			}
			break
		}
		if err := s.clock.Sleep(ctx, retry.Backoff(attempt)); err != nil {
			return err
		}
	}
}

// ErrRefused means that origin would refuse the next push in the same way.
var ErrRefused = errors.New("the push was refused")

// ErrWorkflows means that the token may not push this commit, though it may push others.
var ErrWorkflows = errors.New("the push changes a workflow file")

var lacksWorkflows = regexp.MustCompile(`refusing to allow .* workflow`)

// refusals explain a failed push by what origin says. The first that matches counts.
var refusals = []struct {
	says    *regexp.Regexp
	lasting bool
	advice  string
}{
	{regexp.MustCompile(`Unable to determine if workflow|(?i)internal (server )?error|fatal error in commit_refs`), false, "GitHub failed for the moment, so run again later"},
	{regexp.MustCompile(`returned error: 40[13]|Authentication failed|could not read Username|Permission (to .* )?denied|Write access .* not granted`), true, "check that the token may write contents"},
	{regexp.MustCompile(`\[remote rejected\]`), true, "check the repository's rules for branches named imagebump/*"},
	{regexp.MustCompile(``), false, "check the network, and that the token may write contents"},
}
