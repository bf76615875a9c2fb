package bumper

import (
	"cmp"
	"context"
	"fmt"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
)

func (s *subject) finding(rule string, severity Severity, format string, args ...any) Finding {
	return Finding{Rule: rule, Severity: severity, File: s.File.Path, Line: s.Node.Line, Key: s.Key, Message: fmt.Sprintf(format, args...)}
}

// checkImage returns the one error of a recipe's image, or else its warnings.
// old is nil for a new recipe.
func (s *subject) checkImage(ctx context.Context, p *product, old *recipe.Recipe) ([]Finding, error) {
	if err := s.locate(ctx, p); err != nil {
		return nil, err
	}
	fault, err := s.imageFault(ctx)
	switch {
	case err != nil:
		return nil, err
	case fault.Rule == "" && s.keepsOldDigest(old):
		fault = s.finding("stale-digest", SeverityError, "the tag changes to %s, but the digest is still that of %s, so the old image would run", s.pin.Name, old.Image.Tag)
		if s.pinned.Digest != "" {
			fault.Suggestion = s.Image.Moved(s.home.repository, s.pin.Name, s.pinned.Digest).String()
		}
		return []Finding{fault}, nil
	case fault.Rule != "":
		fault.Suggestion = cmp.Or(fault.Suggestion, s.substitute(ctx, old))
		return []Finding{fault}, nil
	case old != nil && old.Image.Same(s.Image):
		return nil, nil
	case s.pin.Kind == tag.Floating && s.Image.Digest == "":
		return []Finding{s.finding(reasonFloatingTag, SeverityWarning, "%s moves under its name, so its results cannot be reproduced; pin a release or a nightly", s.Image)}, nil
	case old == nil || old.Image.Repository() != p.repository:
		return nil, nil
	}
	return s.moveWarnings(ctx, old)
}

func (s *subject) imageFault(ctx context.Context) (Finding, error) {
	var err error
	if s.pin.Name != "" || s.Image.Digest == "" {
		if s.pinned, err = s.registry.Prove(ctx, s.home.repository, cmp.Or(s.pin.Name, "latest")); isAbsent(err) && s.Image.Digest != "" {
			err = nil // The digest is what runs.
		} else if isAbsent(err) {
			return s.finding(reasonTagNotFound, SeverityError, "%s is not in the registry", s.Image), nil
		} else if err != nil {
			return Finding{}, err
		}
	}
	pulled := s.pinned
	if s.Image.Digest != "" && s.Image.Digest != pulled.Digest {
		if pulled, err = s.registry.Prove(ctx, s.home.repository, s.Image.Digest); isAbsent(err) {
			fault := s.finding(reasonTagNotFound, SeverityError, "the digest of %s is not in the registry", s.Image)
			if s.pinned.Digest != "" {
				fault.Suggestion = s.Image.Moved(s.home.repository, s.pin.Name, s.pinned.Digest).String()
			}
			return fault, nil
		}
	}
	if err != nil || !s.runner.known() {
		return Finding{}, err
	}
	if why := s.home.misfit(s.pin, s.runner); why != "" {
		return s.finding(reasonWrongGPU, SeverityError, "%s %s", s.Image, why), nil
	}
	if _, ok := platformDigest(pulled, s.runner); !ok {
		return s.finding("wrong-platform", SeverityError, "%s %s", s.Image, lacks(pulled, s.runner)), nil
	}
	return Finding{}, nil
}

// substitute returns the image that the author probably meant, or "". It is a
// courtesy, so a failed look-up only loses it.
func (s *subject) substitute(ctx context.Context, old *recipe.Recipe) string {
	if !s.runner.known() {
		return ""
	}
	own, p := s.pin.Variant, s.home.product
	if old != nil && s.tree.product(old.Image.Repository()) != nil {
		if was := s.tree.product(old.Image.Repository()); was.engine == p.engine {
			own, p = was.parse(old.Image.Tag).Variant, was
		}
	}
	c, err := s.catalog(ctx, p)
	if err != nil {
		return ""
	}
	near, _ := s.nearest(ctx, c, s.pin, own)
	if len(near) == 0 {
		return ""
	}
	image, err := s.registry.Prove(ctx, c.repository, near[0])
	if err != nil {
		return ""
	}
	return s.reference(&target{c.tags[near[0]], p, image}).String()
}

// moveWarnings compares the move from old with the one that we would make.
func (s *subject) moveWarnings(ctx context.Context, old *recipe.Recipe) ([]Finding, error) {
	before := &subject{Recipe: old, survey: s.survey, runner: s.runner, overrides: true}
	if err := before.locate(ctx, s.home.product); err != nil {
		return nil, err
	}
	if before.pin.Kind.IsNightly() {
		if err := before.describePin(ctx); err != nil {
			return nil, err
		}
	}
	var warnings []Finding
	if before.goesBack(&target{s.pin, s.home.product, s.pinned}) {
		warnings = append(warnings, s.finding(reasonDowngrade, SeverityWarning, "%s is older than %s", s.pin.Name, before.pin.Name))
	}
	if before.pin.Kind != s.pin.Kind || before.pin.Variant == s.pin.Variant || !s.runner.known() {
		return warnings, nil
	}
	warning := s.finding("variant", SeverityWarning, "the variant changes from %s to %s, which the rules would not choose for %s",
		cmp.Or(before.pin.Variant.String(), "the bare tag"), cmp.Or(s.pin.Variant.String(), "the bare tag"), s.SKU)
	if s.pin.Kind.IsNightly() {
		return append(warnings, warning), nil
	}
	for _, variants := range s.home.releases {
		if s.pin.Kind != tag.Release || variants[0].Compare(s.pin) != 0 {
			continue
		}
		ours, _, err := before.bestVariant(ctx, s.home, variants, before.pin.Variant)
		if err != nil || ours != nil && ours.Name == s.pin.Name {
			return warnings, err
		}
		if ours != nil {
			warning.Suggestion = s.reference(ours).String()
		}
		warnings = append(warnings, warning)
	}
	return warnings, nil
}

func (s *subject) keepsOldDigest(old *recipe.Recipe) bool {
	return old != nil && s.Image.Digest != "" && s.Image.Digest == old.Image.Digest && s.Image.Tag != old.Image.Tag &&
		s.Image.Tag != "" && old.Image.Tag != "" && !serves(s.pinned, s.Image.Digest)
}
