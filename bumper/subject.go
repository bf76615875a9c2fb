package bumper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper/internal/recipe"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/registry"
)

// A subject is one recipe while an image is chosen for it.
type subject struct {
	*recipe.Recipe
	*survey
	home   *catalog // Nil when untracked or unreachable.
	runner Runner
	pin    tag.Tag

	pinned      registry.Image // Zero until describePin.
	tagGone     bool
	missing     bool // What the recipe runs is gone: its digest, or without one its tag.
	dropsTokens bool
	overrides   bool // Holds do not count.

	verdict
	candidates []Candidate
	companions []*recipe.Companion
}

// A verdict is the outcome for a subject.
type verdict struct {
	status          Status
	reason, message string
	target          *target // What moves or waits; nil for nothing.
}

// A target is a proven image.
type target struct {
	tag.Tag
	product *product
	image   registry.Image
}

func held(reason, format string, args ...any) verdict {
	return verdict{status: StatusHeld, reason: reason, message: fmt.Sprintf(format, args...)}
}

func (v verdict) waiting(t *target) verdict {
	v.target = t
	return v
}

// A rejection is why a candidate lost. Its text follows the tag's name.
type rejection struct{ reason, tag, text string }

func (r rejection) verdict() verdict { return held(r.reason, "%s %s", r.tag, r.text) }

func (s *subject) reject(name, reason, why string) rejection {
	s.candidates = append(s.candidates, Candidate{Tag: name, Why: why})
	return rejection{reason, name, why}
}

// locate finds the recipe's repository and pin in the registry.
func (s *subject) locate(ctx context.Context, p *product) (err error) {
	s.pin = p.parse(s.Image.Tag)
	if s.home, err = s.catalog(ctx, p); err == nil && (s.Image.Tag != "" || s.Image.Digest == "") {
		s.tagGone = !s.home.lists(cmp.Or(s.Image.Tag, "latest"))
	}
	if s.missing = s.tagGone; err == nil && s.Image.Digest != "" {
		var served bool
		served, err = isServed(ctx, s.registry, p.repository, s.Image.Digest)
		s.missing = err == nil && !served
	}
	return err
}

// describePin learns the pin's push time and digests, unless it is gone.
func (s *subject) describePin(ctx context.Context) (err error) {
	if s.tagGone || s.pin.Name == "" {
		return nil
	}
	if s.pinned, err = s.registry.Describe(ctx, s.home.repository, s.pin.Name); isAbsent(err) {
		s.tagGone, s.missing, err = true, s.missing || s.Image.Digest == "", nil
	}
	return err
}

// pinTime is zero when neither the registry nor the tag's name tells.
func (s *subject) pinTime() time.Time { return cmp.Or(s.pinned.Pushed, s.pin.Date) }

// A lookup is Describe or Prove.
type lookup func(ctx context.Context, repository, tag string) (registry.Image, error)

// try returns a tag as a target if its manifest has the runner's platform.
func (s *subject) try(ctx context.Context, look lookup, c *catalog, t tag.Tag) (*target, rejection, error) {
	if why := c.misfit(t, s.runner); why != "" {
		return nil, s.reject(t.Name, reasonWrongGPU, why), nil
	}
	image, err := look(ctx, c.repository, t.Name)
	switch {
	case isAbsent(err):
		return nil, s.reject(t.Name, reasonManifestMissing, "is listed, but the registry has no manifest for it"), nil
	case err != nil:
		return nil, rejection{}, err
	}
	if _, ok := platformDigest(image, s.runner); !ok {
		return nil, s.reject(t.Name, reasonNoPlatform, lacks(image, s.runner)), nil
	}
	return &target{t, c.product, image}, rejection{}, nil
}

func lacks(image registry.Image, runner Runner) string {
	var platforms []string
	for _, p := range image.Platforms {
		platforms = append(platforms, p.OS+"/"+p.Arch)
	}
	return fmt.Sprintf("has no %s image for %s (it has %s)", runner.platform(), runner.SKU, cmp.Or(strings.Join(slices.Compact(platforms), ", "), "none"))
}

// reference spells a target as the recipe spells its pin. Only a pin with a
// digest gets one: some clusters' enroot refuses them.
func (s *subject) reference(t *target) tag.Reference {
	digest := ""
	switch {
	case isPlatformDigest(s.pinned, s.Image.Digest):
		digest, _ = platformDigest(t.image, s.runner)
	case s.Image.Digest != "" || s.tree.rules.AlwaysDigest:
		digest = t.image.Digest
	}
	return s.Image.Moved(t.product.repository, t.Name, digest)
}

// order compares a target with the pin, and reports false if nothing orders them.
func (s *subject) order(t *target) (int, bool) {
	switch {
	case t.Kind == tag.Release && s.pin.Kind == tag.Release:
		return t.Compare(s.pin), true
	case !t.Kind.IsNightly() || !s.pin.Kind.IsNightly():
		return 0, false
	case !t.Date.IsZero() && !s.pin.Date.IsZero() && !t.Date.Equal(s.pin.Date):
		return t.Date.Compare(s.pin.Date), true
	}
	return t.image.Pushed.Compare(s.pinned.Pushed), !t.image.Pushed.IsZero() && !s.pinned.Pushed.IsZero()
}

func (s *subject) goesBack(t *target) bool {
	order, known := s.order(t)
	return known && order < 0
}
