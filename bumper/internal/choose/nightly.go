package choose

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

const (
	// streamEnd is how far a stream may fall behind its repository.
	streamEnd = 14 * 24 * time.Hour
	// maxTries bounds the nightlies that are looked up in vain. Upstream keeps about 14.
	maxTries = 16
)

// nightly takes the newest usable nightly of the pin's stream.
func (when Schedule) nightly(ctx context.Context, s search) (Choice, error) {
	p := s.from
	if p.Kind == tag.CommitNightly && !p.TagGone && p.Record.Pushed.IsZero() {
		return held(reason.Unordered, "the registry gives no push time for the pin, so nothing can be proven newer; bump it by its full tag"), nil
	}
	switch best, err := s.newestNightly(ctx, p.Tag, p.precedes); {
	case err != nil:
		return Choice{}, err
	case best.found == nil && best.loss.reason != "":
		return best.loss.refusal(), nil
	case best.found == nil:
		return when.atEndOfStream(ctx, s)
	case !p.Missing && when.NightlyInterval > 0 && when.Now.Sub(p.Time()) <= when.NightlyInterval:
		until := text.Date(p.Time().Add(when.NightlyInterval))
		return held(reason.TooNew, "the pin is younger than nightly-interval; it stays until %s", until).waiting(best.found), nil
	default:
		return update(reason.NewerNightly, best.found, best.found.Name+" is the newest usable nightly of the stream"), nil
	}
}

// newestNightly proves the newest usable tag of like's stream. It stops at the
// first that is not wanted, and says why the newest lost.
func (s search) newestNightly(ctx context.Context, like tag.Tag, wanted func(*Target) bool) (attempt, error) {
	var none attempt
	days := lists.Runs(s.in.streamOf(like), func(a, b tag.Tag) bool { return a.Date.Equal(b.Date) })
	for _, day := range lists.First(days, maxTries) {
		// A name can show that a day is too early, whenever it was pushed.
		if !day[0].Date.IsZero() && !day[0].Date.Equal(s.from.Date) && !wanted(&Target{Tag: day[0]}) {
			break
		}
		targets, err := s.byPushTime(ctx, day)
		if err != nil {
			return none, err
		}
		for _, t := range lists.First(targets, maxTries) {
			if !wanted(t) {
				return none, nil
			}
			a, err := s.try(ctx, s.registry.Prove, t.Tag)
			a = s.unlessHeld(a)
			if a.found != nil || err != nil {
				return a, err
			}
			none.loss = cmp.Or(none.loss, a.loss)
		}
	}
	return none, nil
}

// byPushTime orders the nightlies of one date, or commit nightlies, which have none.
func (s search) byPushTime(ctx context.Context, tags []tag.Tag) (targets []*Target, err error) {
	if tags[0].Kind == tag.CommitNightly {
		records, err := s.registry.Chronology(ctx, s.in.Repository, lists.Map(tags, func(t tag.Tag) string { return t.Name }))
		for _, record := range records {
			if !record.Pushed.IsZero() {
				targets = append(targets, &Target{s.in.tags[record.Tag], s.in.Product, record})
			}
		}
		return targets, err
	}
	for _, t := range tags {
		record, err := s.registry.Describe(ctx, s.in.Repository, t.Name)
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		targets = append(targets, &Target{t, s.in.Product, record})
	}
	slices.SortStableFunc(targets, func(a, b *Target) int { return b.Record.Pushed.Compare(a.Record.Pushed) })
	return targets, nil
}

// atEndOfStream tells a pin that is up to date from one whose stream has stalled.
func (when Schedule) atEndOfStream(ctx context.Context, s search) (Choice, error) {
	const cure = "to switch streams, run: imagebump bump %s <tag> %s"
	p := s.from
	if p.Missing {
		return held(reason.LineEnded, "the pin is gone and its stream has nothing later; "+cure, p.Product.Engine, p.Key), nil
	}
	if when.Now.Sub(p.Time()) >= streamEnd {
		last, err := s.lastPush(ctx)
		if err != nil {
			return Choice{}, err
		}
		if last.Sub(p.Time()) >= streamEnd {
			return held(reason.LineEnded, "the stream stalled on %s, while the repository went on until %s; "+cure,
				text.Date(p.Time()), text.Date(last), p.Product.Engine, p.Key), nil
		}
	}
	return p.current("no newer nightly exists in the stream"), nil
}

// lastPush estimates the repository's newest push where the Hub does not say it.
func (s search) lastPush(ctx context.Context) (time.Time, error) {
	last := s.in.lastPush
	if !last.IsZero() {
		return last, nil
	}
	others := lists.Where(s.in.nightlies, func(t tag.Tag) bool { return !t.Comparable(s.from.Tag) })
	if len(others) > 0 {
		last = others[0].Date
	}
	samples := lists.Where(others, func(t tag.Tag) bool { return t.Date.IsZero() })
	if len(s.in.releases) > 0 {
		samples = slices.Insert(samples, 0, s.in.releases[0][0])
	}
	for _, t := range lists.First(samples, maxTries) {
		if last.Sub(s.from.Time()) >= streamEnd {
			break
		}
		record, err := s.registry.Describe(ctx, s.in.Repository, t.Name)
		if err != nil && !isAbsent(err) {
			return last, err
		}
		if record.Pushed.After(last) {
			last = record.Pushed
		}
	}
	return last, nil
}
