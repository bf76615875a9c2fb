package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// A Repair is a fix that has been tried on every pin that it reaches.
type Repair struct {
	lint.Fix
	Edit site.Edit
	// Needs are the other pins that get these very bytes, on a version that the fix does not suit.
	Needs []*repo.Pin
}

func (r Repair) String() string {
	if r.To == "" {
		return r.Setting() + " dropped"
	}
	return r.From + " → " + r.To
}

// Told is the repair as the changelog and the commit name it.
func (r Repair) Told() text.Repair {
	return text.Repair{From: r.Setting(), To: r.To, Path: r.Site.File.Path, IsAsked: r.To == "" && r.Why == lint.Asked}
}

// Note is the repair as a pull request tells of it.
func (r Repair) Note() lint.Diagnostic {
	if r.To != "" {
		return lint.Said(reason.FlagRenamed, lint.Note, r.Site, text.Renamed(r.From, r.To, r.Site.File.Path, r.Site.Line))
	}
	return lint.Said(reason.FlagDropped, lint.Note, r.Site, text.Dropped(r.Setting(), r.Reason(), r.Site.File.Path, r.Site.Line))
}

// Repair turns a pin's fix into an edit. An error says why none can be shown to be safe.
func (env Env) Repair(ctx context.Context, of *repo.Pin, fix lint.Fix) (Repair, error) {
	reached := lists.Add([]*repo.Pin{of}, lists.Where(env.Pins, func(p *repo.Pin) bool { return reaches(fix, p) })...)
	if stranger := env.stranger(fix.Site.File, reached); stranger != "" {
		return Repair{}, fmt.Errorf("%s may use that file with another image", stranger)
	}
	edit, isWritten := lists.Find(fix.Edits(), func(edit site.Edit) bool { return isMade(fix, edit, reached) })
	if !isWritten || fix.Site.File.IsIgnored {
		return Repair{}, errors.New("no edit there would change that alone")
	}
	return Repair{Fix: fix, Edit: edit, Needs: lists.Where(reached[1:], func(other *repo.Pin) bool { return !env.Suits(ctx, fix, other) })}, nil
}

// Suits reports whether a fix does no harm on the version that a pin is on.
func (env Env) Suits(ctx context.Context, fix lint.Fix, p *repo.Pin) bool {
	_, hasEngine := env.Preflight.VersionOf(p)
	return hasEngine && fix.Suits(ctx, p.Launches(), env.Preflight.Identify(ctx, p))
}

// isMade reads each pin's launches back after a drop. A rename changes one word into another, and needs no such proof.
func isMade(fix lint.Fix, edit site.Edit, reached []*repo.Pin) bool {
	rewrites, err := site.Apply([]site.Edit{edit})
	return err == nil && (edit.IsRename || !slices.ContainsFunc(reached, func(p *repo.Pin) bool {
		return !fix.IsMadeIn(p.Read(), p.LaunchesAfter(rewrites[0]))
	}))
}

func reaches(fix lint.Fix, p *repo.Pin) bool {
	linked := slices.ContainsFunc(p.Links, func(link repo.Link) bool {
		path, _ := link.Resolve()
		return path == fix.Site.File.Path
	})
	if len(p.Links) > 0 && !linked { // Its companions need not be read.
		return false
	}
	return slices.ContainsFunc(p.Launches(), fix.Reaches)
}

// stranger names a file that may use one which is to be edited, and is part of no launch that we know
// to do so. Nothing shows that the edit suits its image. It returns "" if there is none.
func (env Env) stranger(edited *site.File, reached []*repo.Pin) string {
	known := map[string]bool{}
	for _, p := range reached {
		for _, path := range append(launch.Paths(p.Launches()), p.Place().Path) {
			known[path] = true
		}
	}
	user, _ := lists.Find(env.Preflight.Users(edited), func(path string) bool { return !known[path] })
	return user
}

// unmet says why a move's repair would break a pin that it needs, or returns "".
func (m Move) unmet(moving map[*repo.Pin]*Move) string {
	for _, r := range m.Repairs {
		for _, other := range r.Needs {
			if theirs := moving[other]; theirs != nil && theirs.suits != nil && theirs.suits(r.Fix) {
				continue
			}
			done, version := "dropped", "on a version that acts on it"
			if r.To != "" {
				done, version = "renamed to "+r.To, "on a version without the new name"
			}
			return fmt.Sprintf("%s rejects %s, which %s passes, and it cannot be %s: %s uses that file too, %s; move both, or give each a file of its own",
				cmp.Or(m.To.Version.Text, m.To.Name), r.Setting(), r.Site.Place(), done, other.Key, version)
		}
	}
	return ""
}
