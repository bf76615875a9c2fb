package bumper

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/registry"
)

const (
	// streamEnd is how far a stream may fall behind its repository.
	streamEnd = 14 * 24 * time.Hour
	// maxTries bounds the nightlies that are looked up in vain. Upstream keeps about 14.
	maxTries = 16
)

// chooseNightly takes the newest usable nightly of the pin's stream.
func (s *subject) chooseNightly(ctx context.Context) (verdict, error) {
	if err := s.describePin(ctx); err != nil {
		return verdict{}, err
	}
	if s.pin.Kind == tag.CommitNightly && !s.tagGone && s.pinned.Pushed.IsZero() {
		return held(reasonUnordered, "the registry gives no push time for the pin, so nothing can be proven newer; bump it by its full tag"), nil
	}
	best, obstacle, err := s.newestNightly(ctx, s.home, s.pin, s.isAfterPin)
	switch interval := s.tree.rules.NightlyInterval; {
	case err != nil:
		return verdict{}, err
	case best == nil && obstacle.reason != "":
		return obstacle.verdict(), nil
	case best == nil:
		return s.atEndOfStream(ctx)
	case !s.missing && interval > 0 && s.now.Sub(s.pinTime()) <= interval:
		return held(reasonTooNew, "the pin is younger than nightly-interval; it stays until %s", text.Date(s.pinTime().Add(interval))).waiting(best), nil
	}
	return verdict{StatusUpdate, reasonNewerNightly, best.Name + " is the newest usable nightly of the stream", best}, nil
}

// isAfterPin gives a dead pin the benefit of the doubt, and a live one none.
func (s *subject) isAfterPin(t *target) bool {
	order, known := s.order(t)
	return t.Name != s.pin.Name && (known && order > 0 || !known && s.tagGone)
}

// newestNightly proves the newest usable tag of like's stream. It stops at the
// first that is not wanted, and says why the newest lost.
func (s *subject) newestNightly(ctx context.Context, c *catalog, like tag.Tag, wanted func(*target) bool) (*target, rejection, error) {
	var obstacle rejection
	days := runs(where(c.nightlies, like.Comparable), func(a, b tag.Tag) bool { return a.Date.Equal(b.Date) })
	for _, day := range days[:min(len(days), maxTries)] {
		// A name can show that a day is too early, whenever it was pushed.
		if !day[0].Date.IsZero() && !day[0].Date.Equal(s.pin.Date) && !wanted(&target{Tag: day[0]}) {
			break
		}
		images, err := s.byPushTime(ctx, c, day)
		if err != nil {
			return nil, obstacle, err
		}
		for _, image := range images[:min(len(images), maxTries)] {
			if !wanted(&target{c.tags[image.Tag], c.product, image}) {
				return nil, obstacle, nil
			}
			found, loss, err := s.try(ctx, s.registry.Prove, c, c.tags[image.Tag])
			if found != nil {
				found, loss, err = s.unlessHeld(found)
			}
			if found != nil || err != nil {
				return found, loss, err
			}
			obstacle = cmp.Or(obstacle, loss)
		}
	}
	return nil, obstacle, nil
}

// byPushTime orders the nightlies of one date, or commit nightlies, which have none.
func (s *subject) byPushTime(ctx context.Context, c *catalog, tags []tag.Tag) ([]registry.Image, error) {
	if tags[0].Kind == tag.CommitNightly {
		names := make([]string, len(tags))
		for i, t := range tags {
			names[i] = t.Name
		}
		images, err := s.registry.Chronology(ctx, c.repository, names)
		return where(images, func(image registry.Image) bool { return !image.Pushed.IsZero() }), err
	}
	images := make([]registry.Image, len(tags))
	for i, t := range tags {
		image, err := s.registry.Describe(ctx, c.repository, t.Name)
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		image.Tag = t.Name
		images[i] = image
	}
	slices.SortStableFunc(images, func(a, b registry.Image) int { return b.Pushed.Compare(a.Pushed) })
	return images, nil
}

// atEndOfStream tells a pin that is up to date from one whose stream has stalled.
func (s *subject) atEndOfStream(ctx context.Context) (verdict, error) {
	const cure = "to switch streams, run: imagebump bump %s <tag> %s"
	if s.missing {
		return held(reasonLineEnded, "the pin is gone and its stream has nothing later; "+cure, s.home.engine, s.Key), nil
	}
	if s.now.Sub(s.pinTime()) >= streamEnd {
		last, err := s.lastPush(ctx)
		if err != nil {
			return verdict{}, err
		}
		if last.Sub(s.pinTime()) >= streamEnd {
			return held(reasonLineEnded, "the stream stalled on %s, while the repository went on until %s; "+cure,
				text.Date(s.pinTime()), text.Date(last), s.home.engine, s.Key), nil
		}
	}
	return s.current("no newer nightly exists in the stream"), nil
}

// lastPush estimates the repository's newest push where the Hub does not say it.
func (s *subject) lastPush(ctx context.Context) (time.Time, error) {
	last := s.home.lastPush
	if !last.IsZero() {
		return last, nil
	}
	others := where(s.home.nightlies, func(t tag.Tag) bool { return !t.Comparable(s.pin) })
	if len(others) > 0 {
		last = others[0].Date
	}
	samples := where(others, func(t tag.Tag) bool { return t.Date.IsZero() })
	if len(s.home.releases) > 0 {
		samples = slices.Insert(samples, 0, s.home.releases[0][0])
	}
	for _, t := range samples[:min(len(samples), maxTries)] {
		if last.Sub(s.pinTime()) >= streamEnd {
			break
		}
		image, err := s.registry.Describe(ctx, s.home.repository, t.Name)
		if err != nil && !isAbsent(err) {
			return last, err
		}
		if image.Pushed.After(last) {
			last = image.Pushed
		}
	}
	return last, nil
}

// chooseDigest moves a floating tag that is pinned by digest to what it holds now.
func (s *subject) chooseDigest(ctx context.Context) (verdict, error) {
	if s.Image.Digest == "" || s.pin.Name == "" || s.tagGone {
		return held(reasonFloatingTag, "%s names no version to move on from; pin a release or a nightly with: imagebump bump %s latest %s --override-pins",
			cmp.Or(s.pin.Name, "an image without a tag"), s.home.engine, s.Key), nil
	}
	found, loss, err := s.try(ctx, s.registry.Prove, s.home, s.pin)
	switch {
	case found == nil:
		return loss.verdict(), err
	case serves(found.image, s.Image.Digest) && !s.missing:
		return s.current(s.pin.Name + " still has the pinned digest"), nil
	}
	return verdict{StatusUpdate, reasonNewerDigest, s.pin.Name + " has moved to another digest", found}, nil
}
