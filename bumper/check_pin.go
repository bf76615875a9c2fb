package bumper

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// pin judges one pin of the head, as far as the change touches it.
func (c checker) pin(ctx context.Context, p *repo.Pin) (findings []lint.Diagnostic) {
	old := c.before[p.Key]
	if old == nil {
		old = &repo.Pin{}
	}
	move := gate.Move{Pin: p}
	if !old.Image.Same(p.Image) || old.SKU != p.SKU {
		choice, objections, err := c.survey.Review(ctx, c.head.subject(p), old.Image)
		if err != nil {
			objections = []lint.Diagnostic{lint.Found(reason.Unverified, lint.Error, site.Site{}, "%s could not be verified: %v", p.Image, err)}
		}
		findings, move.Choice = objections, choice
	} else if !c.touchesCompanions(old, p) {
		return nil
	}
	if move.To == nil { // Its companions must agree with it all the same.
		move.Choice = choose.Choice{Status: choose.Update, To: &choose.Target{Product: engine.Further(p.Image.Name, "")}}
	}
	findings = append(findings, c.audit(ctx, old, move)...)
	for i := range findings {
		findings[i].Key, findings[i].Site = p.Key, cmp.Or(findings[i].Site, p.Sites[0])
	}
	return findings
}

// audit returns what the gates find that would break a sweep.
func (c checker) audit(ctx context.Context, old *repo.Pin, move gate.Move) (findings []lint.Diagnostic) {
	p := move.Pin
	differing := leftBehind(old, p)
	for _, value := range stale(p.Settings, old, p) {
		// A client or one role may stay behind on purpose.
		findings = append(findings, lint.Found(reason.CompanionMismatch, lint.Warning, value, "this setting still has the recipe's old image").Suggesting(p.Image.String()))
	}
	for _, d := range gate.Audit(ctx, c.gates, move).Diagnostics {
		switch {
		case d.Rule == reason.CompanionMismatch: // All of a pin's become one finding.
			if !differedBefore(old, p, d.Site) {
				differing = append([]site.Site{d.Site}, differing...)
			}
		case d.Rule == reason.NotChecked: // Lint tells it, at the gap.
		case d.Severity.IsChecked():
			findings = append(findings, d)
		}
	}
	if len(differing) == 0 {
		return findings
	}
	slices.SortStableFunc(differing, func(a, b site.Site) int { return cmp.Compare(a.File.Path, b.File.Path) })
	differing = slices.CompactFunc(differing, func(a, b site.Site) bool { return a.File == b.File })
	message := "this file has " + differing[0].Text + " and the recipe " + p.Image.String() + ", so the sweep would benchmark the wrong image"
	for _, more := range differing[1:] {
		message += "; " + more.File.Path + " differs too"
	}
	return append(findings, lint.Found(reason.CompanionMismatch, lint.Error, differing[0], "%s", message).Suggesting(p.Image.String()))
}

// leftBehind returns the places in companions that still spell the image that a pin has left.
// In a file with overrides they may be another pin's.
func leftBehind(old, p *repo.Pin) []site.Site {
	if old.Key == "" || old.Image.Same(p.Image) {
		return nil
	}
	var sites []site.Site
	for _, link := range p.Links {
		if companion, err := link.Open(); err == nil && slices.Equal(link.Selectors, []string{""}) {
			sites = append(sites, stale(companion.Images, old, p)...)
		}
	}
	return sites
}

// stale returns the sites that run the image that a pin has left. A digest
// decides what runs, whatever tag stands before it.
func stale(sites []site.Site, old, p *repo.Pin) []site.Site {
	digests := []string{old.Image.Digest}
	for _, companion := range old.Companions() {
		digests = append(digests, lists.Map(repo.Spelling(companion.Images, old.Image), func(s site.Site) string { return s.Image().Digest })...)
	}
	return lists.Where(sites, func(s site.Site) bool {
		image := s.Image()
		hasOldDigest := image.Digest != "" && image.Digest != p.Image.Digest && slices.Contains(digests, image.Digest) && old.Image.Tag != p.Image.Tag
		return hasOldDigest || image.Spells(old.Image) && !image.Spells(p.Image)
	})
}

// touchesCompanions reports whether the change links or edits a companion of a pin.
func (c checker) touchesCompanions(old, p *repo.Pin) bool {
	return slices.ContainsFunc(p.Links, func(link repo.Link) bool {
		before, _ := readIfPresent(c.Base, link.Path)
		after, err := readIfPresent(c.Head, link.Path)
		return err != nil || !bytes.Equal(before, after) || !slices.ContainsFunc(old.Links, func(l repo.Link) bool { return l.Path == link.Path })
	})
}

func differedBefore(old, p *repo.Pin, value site.Site) bool {
	return old.Image.Same(p.Image) && slices.ContainsFunc(old.Companions(), func(c *repo.Companion) bool {
		return c.File.Path == value.File.Path && slices.ContainsFunc(c.Engines, func(e repo.EngineSite) bool { return e.Image().Same(value.Image()) })
	})
}
