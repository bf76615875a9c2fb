package choose

import (
	"cmp"
	"context"
	"time"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/registry"
)

// A Schedule is the choice that nobody asked for: forwards, within the pin's kind and line.
type Schedule struct {
	Now             time.Time
	MinAge          time.Duration // How long a release waits.
	NightlyInterval time.Duration // How long a nightly pin stays.

	// Contains reports whether a release has a nightly's commit. It may be nil.
	Contains func(ctx context.Context, p *engine.Product, release, nightly tag.Tag) bool
	Graduate bool // A nightly moves to such a release.
}

func (Schedule) needsRecord(p Pinned) bool { return p.Kind.IsNightly() }

func (when Schedule) choose(ctx context.Context, s search) (Choice, error) {
	switch s.from.Kind {
	case tag.Release:
		return when.release(ctx, s)
	case tag.DatedNightly, tag.CommitNightly:
		choice, err := when.nightly(ctx, s)
		if err != nil {
			return choice, err
		}
		graduated, err := when.graduate(ctx, s, choice)
		if !when.Graduate { // It was only for a hint.
			err = nil
		}
		return graduated, err
	case tag.Floating:
		return followDigest(ctx, s)
	default:
		choice := held(reason.CustomBuild, "the pin is a custom build, and a generic one is no substitute; move it with imagebump bump --override-pins")
		if s.from.IsWayBack != nil {
			choice.Release, _ = when.newestRelease(ctx, s, s.from.IsWayBack) // It is only a hint.
		}
		return choice, nil
	}
}

// release takes the newest version that has a usable variant.
func (when Schedule) release(ctx context.Context, s search) (Choice, error) {
	var obstacle Candidate // Why the newest version lost.
	for _, variants := range s.versions() {
		if variants[0].Compare(s.from.Tag) <= 0 {
			break
		}
		switch best, err := s.bestVariant(ctx, variants); {
		case err != nil:
			return Choice{}, err
		case best.found != nil && when.isYoung(best.found.Record):
			return when.tooYoung(best.found).waiting(best.found), nil
		case best.found != nil:
			return update(reason.NewerRelease, best.found, best.found.Name+" is the newest usable release"), nil
		case obstacle.reason != "":
			continue
		default:
			obstacle = best.loss
		}
		switch young, err := when.unfinished(ctx, s, variants, obstacle); {
		case err != nil:
			return Choice{}, err
		case young != nil:
			return when.tooYoung(young), nil
		}
	}
	return withoutNewerRelease(ctx, s, obstacle)
}

func withoutNewerRelease(ctx context.Context, s search, obstacle Candidate) (Choice, error) {
	if s.from.Missing && !s.from.TagGone { // The tag was pushed again.
		if a, err := s.try(ctx, s.registry.Prove, s.from.Tag); a.found != nil || err != nil {
			return update(reason.NewerDigest, a.found, "the pinned digest is gone, and "+s.from.Name+" has another now"), err
		}
	}
	switch {
	case obstacle.reason == reason.LineEnded:
		return lineEnded(s, s.in.tags[obstacle.Tag]), nil
	case obstacle.reason != "":
		return obstacle.refusal(), nil
	case s.from.hasUnknownTokens():
		return held(reason.CustomBuild, "no newer release has the suffix %s, so the pin counts as a custom build; move it with imagebump bump --override-pins", s.from.Stream), nil
	}
	return s.from.current("no newer release exists"), nil
}

func (when Schedule) isYoung(record registry.Image) bool {
	return when.MinAge > 0 && when.Now.Sub(record.Pushed) < when.MinAge
}

// unfinished returns a young variant of a version that has no usable one yet.
// Ours may be hours away, and would make a sweep of the version before a waste.
func (when Schedule) unfinished(ctx context.Context, s search, variants []tag.Tag, loss Candidate) (*Target, error) {
	if loss.reason == reason.Hold || when.MinAge == 0 {
		return nil, nil
	}
	for _, t := range variants {
		switch record, err := s.registry.Describe(ctx, s.in.Repository, t.Name); {
		case isAbsent(err):
		case err == nil && when.isYoung(record):
			return &Target{t, s.in.Product, record}, nil
		default:
			return nil, err
		}
	}
	return nil, nil
}

func (when Schedule) tooYoung(t *Target) Choice {
	ripe := t.Record.Pushed.Add(when.MinAge).UTC()
	return held(reason.TooNew, "%s is younger than min-age, and variants are published one by one; it waits until %s %s UTC",
		t.Version.Text, text.Date(ripe), ripe.Format("15:04"))
}

// lineEnded prints the command that would switch to the line of a newer tag.
func lineEnded(s search, newer tag.Tag) Choice {
	line := s.in.Line(newer.Variant, newer.Version)
	return held(reason.LineEnded, "%s has no %s image; to switch to %s, run: imagebump bump %s %[1]s %[5]s --variant %s",
		newer.Version.Text, s.in.Line(s.variant, newer.Version), line, s.in.Engine, s.from.Key, cmp.Or(newer.Variant.Toolkit, s.in.TokenOf(line)))
}

// followDigest moves a floating tag that is pinned by digest to what it holds now.
func followDigest(ctx context.Context, s search) (Choice, error) {
	p := s.from
	if p.Image.Digest == "" || p.Name == "" || p.TagGone {
		return held(reason.FloatingTag, "%s names no version to move on from; pin a release or a nightly with: imagebump bump %s latest %s --override-pins",
			cmp.Or(p.Name, "an image without a tag"), p.Product.Engine, p.Key), nil
	}
	switch a, err := s.try(ctx, s.registry.Prove, p.Tag); {
	case a.found == nil:
		return a.loss.refusal(), err
	case hasDigest(a.found.Record, p.Image.Digest) && !p.Missing:
		return p.current(p.Name + " still has the pinned digest"), nil
	default:
		return update(reason.NewerDigest, a.found, p.Name+" has moved to another digest"), nil
	}
}
