package choose

import (
	"cmp"
	"context"
	"fmt"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/tag"
)

// Review judges the move of a subject from an old image, which is zero for a new
// pin. It returns the move as a choice, so that the gates can judge it too.
func (s *Survey) Review(ctx context.Context, subject Subject, old tag.Reference) (Choice, []lint.Diagnostic, error) {
	now, err := s.locate(ctx, subject)
	if err != nil || now.Product == nil {
		return Choice{}, nil, err
	}
	before := Pinned{Subject: subject}
	if s.products.Of(old) != nil {
		subject.Image = old
		if before, err = s.locate(ctx, subject); err == nil && before.Kind.IsNightly() {
			before, err = s.Describe(ctx, before)
		}
	}
	if err == nil && subject.NoRunner {
		now, before, err = s.withSharedMachine(ctx, now, before)
	}
	if err != nil {
		return Choice{}, nil, err
	}
	if now.Name != "" || now.Image.Digest == "" {
		now.Record, err = s.registry.Prove(ctx, now.Product.Repository, cmp.Or(now.Name, "latest"))
		now.TagGone = isAbsent(err)
		if err != nil && !now.TagGone {
			return Choice{}, nil, err
		}
	}
	move := Choice{Status: Update, Reason: reason.Requested, From: before, To: &now.Target}
	switch fault, err := s.fault(ctx, now, old); {
	case err != nil:
		return move, nil, err
	case fault.Rule != "":
		fault.Suggestion = cmp.Or(fault.Suggestion, s.substitute(ctx, now, before))
		return move, []lint.Diagnostic{fault}, nil
	case !now.Machine.Known():
		warnings, err := s.warnings(ctx, now, before)
		return move, append(warnings, lint.Diagnostic{Rule: reason.UnknownRunner, Severity: lint.Warning, Message: "the image's platform and GPU are not checked, because " + unknownRunner(subject)}), err
	case old.Same(now.Image):
		return move, nil, nil
	}
	warnings, err := s.warnings(ctx, now, before)
	return move, warnings, err
}

// fault returns what keeps an image from running, if anything does.
func (s *Survey) fault(ctx context.Context, p Pinned, old tag.Reference) (fault lint.Diagnostic, err error) {
	fatal := func(rule reason.Code, format string, args ...any) lint.Diagnostic {
		return lint.Diagnostic{Rule: rule, Severity: lint.Error, Message: fmt.Sprintf(format, args...)}
	}
	withPresentDigest := func(o lint.Diagnostic) lint.Diagnostic {
		if p.Record.Digest != "" {
			o.Suggestion = p.Image.Moved(p.Product.Repository, p.Name, p.Record.Digest).String()
		}
		return o
	}
	pulled, digest := p.Record, p.Image.Digest
	if digest != "" && digest != pulled.Digest {
		pulled, err = s.registry.Prove(ctx, p.Product.Repository, digest)
	}
	switch {
	case isAbsent(err):
		return withPresentDigest(fatal(reason.TagNotFound, "the digest of %s is not in the registry", p.Image)), nil
	case err != nil:
		return fault, err
	case p.TagGone && digest == "":
		return fatal(reason.TagNotFound, "%s is not in the registry", p.Image), nil
	case p.Machine.Known() && p.Product.Misfit(p.Tag, p.Machine) != "":
		return fatal(reason.WrongGPU, "%s %s", p.Image, p.Product.Misfit(p.Tag, p.Machine)), nil
	case lacks(pulled, p.Machine) != "":
		return fatal(reason.WrongPlatform, "%s %s", p.Image, lacks(pulled, p.Machine)), nil
	case digest != "" && digest == old.Digest && p.Name != old.Tag && p.Name != "" && old.Tag != "" && !hasDigest(p.Record, digest):
		return withPresentDigest(fatal(reason.StaleDigest, "the tag changes to %s, but the digest is still that of %s, so the old image would run", p.Name, old.Tag)), nil
	}
	return fault, nil
}

// substitute returns the image that the author probably meant, or "". It is a
// courtesy, so a failed look-up only loses it.
func (s *Survey) substitute(ctx context.Context, now, before Pinned) string {
	like := now
	if before.Product != nil && before.Product.Engine == now.Product.Engine {
		like.Product, like.Variant = before.Product, before.Variant
	}
	look, err := s.newSearch(ctx, like)
	if err != nil || !now.Machine.Known() {
		return ""
	}
	if near, _ := look.nearest(ctx, now.Tag); len(near) > 0 {
		return now.Spell(near[0]).String()
	}
	return ""
}

// warnings compares a person's move with the one that we would make.
func (s *Survey) warnings(ctx context.Context, now, before Pinned) (warnings []lint.Diagnostic, err error) {
	switch {
	case now.Kind == tag.Floating && now.Image.Digest == "":
		return []lint.Diagnostic{{Rule: reason.FloatingTag, Severity: lint.Warning, Message: fmt.Sprintf("%s moves under its name, so its results cannot be reproduced; pin a release or a nightly", now.Image)}}, nil
	case before.Product != now.Product:
		return nil, nil
	case before.IsAfter(&now.Target):
		warnings = append(warnings, lint.Diagnostic{Rule: reason.Downgrade, Severity: lint.Warning, Message: now.Name + " is older than " + before.Name})
	}
	if before.Kind != now.Kind || before.Variant == now.Variant || !now.Machine.Known() {
		return warnings, nil
	}
	warning := lint.Diagnostic{Rule: reason.Variant, Severity: lint.Warning, Message: fmt.Sprintf("the variant changes from %s to %s, which the rules would not choose for %s",
		cmp.Or(before.Variant.String(), "the bare tag"), cmp.Or(now.Variant.String(), "the bare tag"), now.Machine.SKU)}
	if now.Kind.IsNightly() {
		return append(warnings, warning), nil
	}
	look, err := s.newSearch(ctx, before)
	if err != nil || now.Kind != tag.Release {
		return warnings, err
	}
	variants, listed := lists.Find(look.in.versions(now.Stream), func(variants []tag.Tag) bool { return variants[0].Compare(now.Tag) == 0 })
	if !listed {
		return warnings, nil
	}
	ours, err := look.bestVariant(ctx, variants)
	switch {
	case err != nil || ours.found != nil && ours.found.Name == now.Name:
		return warnings, err
	case ours.found != nil:
		warning.Suggestion = now.Spell(ours.found).String()
	}
	return append(warnings, warning), nil
}

// withSharedMachine judges a pin without a runner by the image that it had, unless it changes to another GPU.
func (s *Survey) withSharedMachine(ctx context.Context, now, before Pinned) (_, _ Pinned, err error) {
	if before.Product != nil && !before.Missing && before.Product.GPUOf(before.Tag) == now.Product.GPUOf(now.Tag) {
		before, err = s.withOwnMachine(ctx, before)
		now.Machine = before.Machine
		return now, before, err
	}
	now, err = s.withOwnMachine(ctx, now)
	before.Machine = now.Machine
	return now, before, err
}
