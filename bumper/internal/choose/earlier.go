package choose

import (
	"cmp"
	"context"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// Exactly chooses the image of an earlier proposal, with every proof made again.
type Exactly map[string]tag.Reference // By key.

func (Exactly) needsRecord(Pinned) bool { return true }

func (images Exactly) choose(ctx context.Context, s search) (choice Choice, err error) {
	to := images[s.from.Key]
	home := s.products.Of(to)
	if home == nil {
		return held(reason.TagNotFound, "%s is not tracked", to.Repository()), nil
	}
	if home.FirstName() != s.in.FirstName() { // A second name is only a spelling, which the pin keeps.
		if s.in, err = s.catalog(ctx, home); err != nil {
			return Choice{}, err
		}
	}
	a, err := s.try(ctx, func(ctx context.Context, repository, name string) (registry.Image, error) {
		record, err := s.registry.Prove(ctx, repository, name)
		if isAbsent(err) && to.Digest != "" && (s.from.Image.Digest != "" || s.from.AlwaysDigest) { // The digest is what runs.
			return s.registry.Prove(ctx, repository, to.Digest)
		}
		return record, err
	}, s.in.Parse(to.Tag))
	switch {
	case a.found == nil:
		return a.loss.refusal(), err
	case s.from.Spell(a.found).Same(s.from.Image):
		return s.from.current("it is already on " + to.Tag), nil
	}
	return requested(s, a.found), nil
}

// An Earlier is the target of an earlier proposal, as the registry has it today.
type Earlier struct {
	Target
	Pruned bool
}

// Revisit looks up an image of a tracked repository that may have been pruned.
func (s *Survey) Revisit(ctx context.Context, image tag.Reference) (Earlier, error) {
	p, err := s.locate(ctx, Subject{Image: image})
	if err == nil {
		p, err = s.Describe(ctx, p)
	}
	return Earlier{p.Target, p.Missing}, err
}

// RunnersUp returns the tags that lost to a scheduled choice without being weighed.
func (s *Survey) RunnersUp(ctx context.Context, c Choice) []Candidate {
	const olderShown = 3
	look, err := s.newSearch(ctx, c.From)
	if c.To == nil || err != nil {
		return nil
	}
	weighed := func(name string) bool {
		return name == c.To.Name || slices.ContainsFunc(c.Lost, func(lost Candidate) bool { return lost.Tag == name })
	}
	var older []tag.Tag
	if c.From.Kind != tag.Release {
		older = look.nightliesAfterPin(ctx)
	}
	for _, t := range slices.Concat(look.versions()...) {
		switch order := t.Compare(c.To.Tag); {
		case c.From.Kind != tag.Release:
		case order == 0 && !weighed(t.Name):
			why, words := look.ruledOutByName(t)
			look.reject(t.Name, why, cmp.Or(words, "is not the pin's own variant"))
		case order < 0 && t.Variant == c.To.Variant && t.Compare(c.From.Tag) > 0:
			older = append(older, t)
		}
	}
	for _, t := range lists.First(lists.Where(older, func(t tag.Tag) bool { return !weighed(t.Name) }), olderShown) {
		look.reject(t.Name, "", "is not newer than the winner")
	}
	return *look.lost
}

// nightliesAfterPin returns those of the pin's stream, newest first.
func (s search) nightliesAfterPin(ctx context.Context) []tag.Tag {
	stream := s.in.streamOf(s.from.Tag)
	if s.from.Kind != tag.CommitNightly || len(stream) == 0 {
		return lists.Where(stream, func(t tag.Tag) bool { return t.Name != s.from.Name && t.Compare(s.from.Tag) >= 0 })
	}
	targets, _ := s.byPushTime(ctx, stream) // The winner came from this answer.
	return lists.Map(lists.Where(targets, s.from.precedes), func(t *Target) tag.Tag { return t.Tag })
}
