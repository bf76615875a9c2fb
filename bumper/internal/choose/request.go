package choose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
)

// A Request is a person's choice. Check it with [Request.Checked] first.
type Request struct {
	Target         string // A version, a full tag, "latest" or "nightly".
	Variant        string // A toolkit token to switch to.
	Exact          bool   // Target is a full tag.
	OverridePins   bool
	AllowDowngrade bool

	version tag.Version // Empty unless the target is one.
}

// Checked reads the target, and says what is wrong with the request.
func (r Request) Checked() (Request, error) {
	if !tag.Valid(r.Target) {
		return r, fmt.Errorf("%q is no target; give a version such as v0.25.0, a tag without its repository, latest or nightly", r.Target)
	}
	if !r.Exact {
		r.version, _ = tag.ParseVersion(r.Target)
		r.Exact = r.version.Text == "" && r.Target != "latest" && r.Target != "nightly"
	}
	var variant tag.Variant
	variant.Add(r.Variant)
	switch {
	case r.Variant != variant.Toolkit:
		return r, fmt.Errorf("the variant %q is no toolkit token; give one such as cu130 or rocm720", r.Variant)
	case r.Variant != "" && r.Exact:
		return r, errors.New("a full tag is used as written; drop --variant, or give a version")
	}
	return r, nil
}

func (r Request) needsRecord(p Pinned) bool { return r.OverridePins || r.guard(p).Reason == "" }

func (r Request) choose(ctx context.Context, s search) (Choice, error) {
	p := s.from
	if r.Exact && r.Target == p.Name && !p.Missing && p.Image.Digest == "" && !p.AlwaysDigest {
		return p.current("it is already on " + r.Target), nil
	}
	if refusal := r.guard(p); refusal.Reason != "" && !r.OverridePins {
		return refusal, nil
	}
	s.variant.Toolkit = cmp.Or(r.Variant, s.variant.Toolkit)
	choice, err := r.findInAnyRepository(ctx, s)
	if choice.Status == Held && err == nil && p.hasUnknownTokens() && !r.Exact {
		if !r.OverridePins {
			return held(reason.CustomBuild, "%s has no image with the pin's suffix %s; add --override-pins to drop it", r.Target, p.Stream), nil
		}
		s.stream = ""
		choice, err = r.findInAnyRepository(ctx, s)
	}
	switch to := choice.To; {
	case to == nil:
		return choice, err
	case p.Spell(to).Same(p.Image):
		return p.current("it is already on " + to.Name), nil
	case p.IsAfter(to) && !r.AllowDowngrade:
		return held(reason.Downgrade, "%s is older than %s; add --allow-downgrade to go back", to.Name, p.Name).waiting(to), nil
	}
	return choice, nil
}

// guard protects pins that somebody chose for a reason.
func (r Request) guard(p Pinned) Choice {
	const cure = "; add --override-pins to move it"
	wanted := tag.Tag{Kind: tag.Release, Stream: p.Stream}
	if r.Exact {
		wanted = p.Product.Parse(r.Target)
	} else if r.Target == "nightly" {
		wanted.Kind = tag.DatedNightly
	}
	switch {
	case p.Kind == tag.Custom:
		return held(reason.CustomBuild, "%s is a custom build"+cure, p.Name)
	case p.Kind == tag.Floating:
		return held(reason.FloatingTag, "%s is a floating tag"+cure, cmp.Or(p.Name, "latest"))
	case p.Kind != wanted.Kind && (!p.Kind.IsNightly() || !wanted.Kind.IsNightly()):
		return held(reason.OtherKind, "it is on a %s, and the target is not"+cure, p.Kind)
	case p.hasUnknownTokens() && wanted.Stream != p.Stream:
		return held(reason.CustomBuild, "%s lacks the pin's suffix %s; add --override-pins to drop it", r.Target, p.Stream)
	}
	return Choice{}
}

// findInAnyRepository tries the engine's other repositories for a ROCm machine,
// since SGLang's ROCm releases and nightlies live apart.
func (r Request) findInAnyRepository(ctx context.Context, s search) (Choice, error) {
	choice, err := r.find(ctx, s)
	for _, other := range s.products {
		if err != nil || choice.Reason != reason.TagNotFound {
			break
		}
		if other == s.from.Product || other.Engine != "sglang" || s.from.Product.Engine != "sglang" || s.from.Machine.GPU != engine.ROCm {
			continue
		}
		if s.in, err = s.catalog(ctx, other); err != nil {
			break
		}
		var theirs Choice
		if theirs, err = r.find(ctx, s); theirs.Reason != reason.TagNotFound {
			choice = theirs
		}
	}
	return choice, err
}

func (r Request) find(ctx context.Context, s search) (Choice, error) {
	switch {
	case r.Exact:
		return r.findTag(ctx, s)
	case r.Target == "nightly":
		return r.findNightly(ctx, s)
	}
	return r.findRelease(ctx, s)
}

func (r Request) findTag(ctx context.Context, s search) (Choice, error) {
	a := attempt{loss: Candidate{r.Target, "is not in " + s.in.Repository, reason.TagNotFound}}
	served, err := s.registry.Serves(ctx, s.in.Repository, r.Target)
	if err == nil && (served || s.in.lists(r.Target)) {
		a, err = s.try(ctx, s.registry.Prove, s.in.Parse(r.Target))
	}
	if err != nil {
		return Choice{}, err
	}
	return answer(ctx, s, s.unlessHeld(a), s.in.Parse(r.Target))
}

func (r Request) findRelease(ctx context.Context, s search) (Choice, error) {
	versions := s.versions()
	if r.version.Text != "" {
		versions = lists.Where(s.versionsWithRCs(), func(variants []tag.Tag) bool { return variants[0].Version.Compare(r.version) == 0 })
	}
	if len(versions) == 0 {
		none := Candidate{r.Target, "is no release in " + s.in.Repository, reason.TagNotFound}
		return answer(ctx, s, attempt{loss: none}, tag.Tag{Name: r.Target, Kind: tag.Release, Version: r.version})
	}
	newest := versions[0][0]
	if r.version.Text == "" && s.from.Kind == tag.Release && newest.Compare(s.from.Tag) < 0 && !s.from.Missing {
		return s.from.current("it is beyond the newest release, " + newest.Version.Text), nil
	}
	a, err := s.bestVariant(ctx, versions[0])
	if err != nil {
		return Choice{}, err
	}
	if a.loss.reason == reason.LineEnded && r.Variant == "" {
		a.loss.Why += " (--variant switches the toolkit)"
	}
	return answer(ctx, s, a, newest)
}

func (r Request) findNightly(ctx context.Context, s search) (Choice, error) {
	var obstacle Candidate
	for _, like := range r.streams(s) {
		a, err := s.newestNightly(ctx, like, func(*Target) bool { return true })
		if err != nil {
			return Choice{}, err
		}
		if a.found == nil {
			obstacle = cmp.Or(obstacle, a.loss)
			continue
		}
		if order, known := s.from.Order(a.found); known && order <= 0 && like.Comparable(s.from.Tag) && !s.from.TagGone && !s.from.Missing {
			return s.from.current("it is already on the newest nightly of its stream"), nil
		}
		return answer(ctx, s, a, like)
	}
	none := Candidate{s.in.Repository, "has no nightly of the pin's variant", reason.TagNotFound}
	return answer(ctx, s, attempt{loss: cmp.Or(obstacle, none)}, s.from.Tag)
}

// streams returns a tag of each stream that the pin could follow, best first.
func (r Request) streams(s search) (streams []tag.Tag) {
	if s.from.Kind.IsNightly() && r.Variant == "" {
		return []tag.Tag{s.from.Tag}
	}
	for _, t := range s.in.nightlies {
		if why, _ := s.ruledOutByName(t); why == "" && !slices.ContainsFunc(streams, t.Comparable) {
			streams = append(streams, t)
		}
	}
	// The pin's own tokens may name a stream that has ended, so the date comes first.
	slices.SortStableFunc(streams, func(x, y tag.Tag) int {
		return cmp.Or(y.Date.Compare(x.Date), s.variant.Distance(x.Variant)-s.variant.Distance(y.Variant))
	})
	return streams
}

// answer grants a request, or refuses it with the nearest tags that would do.
func answer(ctx context.Context, s search, a attempt, wanted tag.Tag) (Choice, error) {
	if a.found != nil {
		return requested(s, a.found), nil
	}
	refusal := a.loss.refusal()
	if refusal.Reason == reason.Hold {
		return refusal, nil
	}
	near, err := s.nearest(ctx, wanted)
	if len(near) > 0 {
		refusal.Message += "; the nearest tags that would do: " + strings.Join(lists.Map(near, func(t *Target) string { return t.Name }), ", ")
	}
	return refusal, err
}

func requested(s search, to *Target) Choice {
	if s.from.NoRunner {
		return update(reason.Requested, to, to.Name+" was requested, and has every platform of the pin")
	}
	return update(reason.Requested, to, to.Name+" was requested, and runs on "+s.from.Machine.SKU)
}
