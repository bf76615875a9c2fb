package choose

import (
	"cmp"
	"context"
	"fmt"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// A Strategy is one way to choose: [Schedule], [Request] or [Exactly].
type Strategy interface {
	// needsRecord reports whether it orders tags by the pin's push time.
	needsRecord(Pinned) bool
	choose(context.Context, search) (Choice, error)
}

// Choose makes the choice for one pin. A failed look-up is a choice too.
func (s *Survey) Choose(ctx context.Context, subject Subject, strategy Strategy) Choice {
	from, err := s.locate(ctx, subject)
	if from.Product == nil {
		return Choice{Status: Skipped, Reason: reason.Untracked, From: from, Message: subject.Image.Repository() + " is not tracked; add it to `images` in the config: " + engine.ConfigEntry(subject.Image.Repository())}
	}
	if err == nil && from.NoRunner {
		from, err = s.withOwnMachine(ctx, from)
	}
	if err == nil && from.Machine.Known() && strategy.needsRecord(from) {
		from, err = s.Describe(ctx, from)
	}
	var choice Choice
	if err == nil {
		choice, err = s.choose(ctx, from, strategy)
	}
	if err != nil {
		return Choice{Status: Unknown, Reason: reason.LookupFailed, Message: err.Error(), From: from}
	}
	return choice
}

func (s *Survey) choose(ctx context.Context, from Pinned, strategy Strategy) (Choice, error) {
	if !from.Machine.Known() {
		return Choice{From: from}.Hold(reason.UnknownRunner, unknownRunner(from.Subject)), nil
	}
	look, err := s.newSearch(ctx, from)
	if err != nil {
		return Choice{}, err
	}
	choice, err := strategy.choose(ctx, look)
	choice.From, choice.Lost = from, *look.lost
	if err != nil || choice.To == nil {
		return choice, err
	}
	// The pin's age is only told; its record matters when it decides the kind of digest.
	choice.From, err = s.Describe(ctx, from)
	if from.Image.Digest == "" {
		err = nil
	}
	return choice, err
}

func unknownRunner(s Subject) string {
	return fmt.Sprintf("the runner %q is unknown; teach it in the config with: runners: [{sku: %s, arch: amd64 or arm64, gpu: cuda or rocm}]", s.Runner, cmp.Or(s.Machine.SKU, "NAME"))
}

// locate finds a subject's repository and image in the registry.
func (s *Survey) locate(ctx context.Context, subject Subject) (Pinned, error) {
	p := Pinned{Subject: subject, Target: Target{Product: s.products.Of(subject.Image)}}
	if p.Product == nil {
		return p, nil
	}
	p.Tag = p.Product.Parse(subject.Image.Tag)
	c, err := s.catalog(ctx, p.Product)
	if err != nil {
		return p, err
	}
	// A list can leave a tag out, so only a 404 for that very thing proves it gone.
	name, tagServed, digestServed := cmp.Or(p.Name, "latest"), true, true
	if !c.lists(name) && (p.Name != "" || p.Image.Digest == "") {
		if tagServed, err = s.registry.Serves(ctx, c.Repository, name); tagServed {
			s.noteUnlisted(p.Target)
		}
	}
	if err == nil && p.Image.Digest != "" {
		digestServed, err = s.registry.Serves(ctx, c.Repository, p.Image.Digest)
	}
	if err == nil {
		p.TagGone, p.Missing = !tagServed, !digestServed || !tagServed && p.Image.Digest == ""
	}
	return p, err
}

// Describe adds the pin's push time and digests, unless its tag is gone.
func (s *Survey) Describe(ctx context.Context, p Pinned) (Pinned, error) {
	if p.TagGone || p.Name == "" || p.Record.Tag != "" {
		return p, nil
	}
	record, err := s.registry.Describe(ctx, p.Product.Repository, p.Name)
	if isAbsent(err) {
		p.TagGone, p.Missing = true, p.Missing || p.Image.Digest == ""
		return p, nil
	}
	p.Record = record
	return p, err
}

// A search weighs the tags of one repository for one pin.
type search struct {
	*Survey
	from    Pinned
	in      *catalog
	variant tag.Variant  // What the pin should be on.
	stream  string       // The unknown tokens that a release must have.
	lost    *[]Candidate // Only grows; explain shows it.
}

func (s *Survey) newSearch(ctx context.Context, from Pinned) (search, error) {
	c, err := s.catalog(ctx, from.Product)
	look := search{Survey: s, from: from, in: c, variant: from.Variant, lost: new([]Candidate)}
	if from.Kind == tag.Release {
		look.stream = from.Stream
	}
	return look, err
}

// An attempt is a usable target, or else why there is none.
type attempt struct {
	found *Target
	loss  Candidate
}

func (s search) reject(name string, why reason.Code, words string) attempt {
	loss := Candidate{name, words, why}
	*s.lost = append(*s.lost, loss)
	return attempt{loss: loss}
}

// A lookup is Describe or Prove.
type lookup func(ctx context.Context, repository, tag string) (registry.Image, error)

// try accepts a tag whose manifest has the machine's platforms.
func (s search) try(ctx context.Context, look lookup, t tag.Tag) (attempt, error) {
	if why := s.in.Misfit(t, s.from.Machine); why != "" {
		return s.reject(t.Name, reason.WrongGPU, why), nil
	}
	record, err := look(ctx, s.in.Repository, t.Name)
	switch {
	case isAbsent(err):
		return s.reject(t.Name, reason.ManifestMissing, "is listed, but the registry has no manifest for it"), nil
	case err != nil:
		return attempt{}, err
	}
	if why := lacks(record, s.from.Machine); why != "" {
		return s.reject(t.Name, reason.NoPlatform, why), nil
	}
	return attempt{found: &Target{t, s.in.Product, record}}, nil
}

// unlessHeld gives up a tag that a hold names. For a release that gives up the
// whole version, since the next best variant is much the same image.
func (s search) unlessHeld(a attempt) attempt {
	if a.found == nil || s.from.Avoids == nil {
		return a
	}
	if why := s.from.Avoids(a.found.Name); why != "" {
		return s.reject(a.found.Name, reason.Hold, why)
	}
	return a
}
