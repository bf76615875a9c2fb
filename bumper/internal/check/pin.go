package check

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
)

// pin judges one pin of the head, as far as the change touches it.
func (c checker) pin(ctx context.Context, survey *choose.Survey, p *pin.Pin) (findings []Finding) {
	old := c.before[p.Key]
	if old == nil {
		old = &pin.Pin{}
	}
	move := gate.Move{Pin: p}
	if !old.Image.Same(p.Image) || old.SKU != p.SKU {
		choice, objections, err := survey.Review(ctx, c.Subject(p), old.Image)
		if err != nil {
			objections = []choose.Objection{{Rule: reason.Unverified, Fatal: true, Message: fmt.Sprintf("%s could not be verified: %v", p.Image, err)}}
		}
		for _, o := range objections {
			findings = append(findings, Finding{o.Rule, o.Fatal, p.Place(), p.Key, o.Message, o.Suggestion})
		}
		move.Choice = choice
	} else if !c.touchesCompanions(old, p) {
		return nil
	}
	if move.To == nil { // Its companions must agree with it all the same.
		move.Choice = choose.Choice{Status: choose.Update, To: &choose.Target{Product: product.Further(p.Image.Name, "")}}
	}
	return append(findings, c.audit(ctx, old, move)...)
}

// audit turns the gates' objections into findings, where they would break a sweep.
func (c checker) audit(ctx context.Context, old *pin.Pin, move gate.Move) (findings []Finding) {
	p := move.Pin
	differing := leftBehind(old, p)
	for _, value := range stale(p.Settings, old, p) {
		// A client or one role may stay behind on purpose.
		findings = append(findings, Finding{reason.CompanionMismatch, false, value.Place(), p.Key, "this setting still has the recipe's old image", p.Image.String()})
	}
	for _, o := range gate.Audit(ctx, c.Gates, move).Objections {
		switch o.Reason {
		case reason.CompanionMismatch:
			if !differedBefore(old, p, o.Site) {
				differing = append([]site.Site{o.Site}, differing...)
			}
		case reason.FlagRejected:
			findings = append(findings, Finding{o.Reason, true, o.Site.Place(), p.Key, o.Message, o.Suggestion})
		case reason.PatchedEngine:
			findings = append(findings, Finding{Rule: o.Reason, Place: o.Site.Place(), Key: p.Key, Message: o.Message})
		case reason.NotChecked:
			findings = append(findings, Finding{Rule: o.Reason, Place: p.Place(), Key: p.Key, Message: o.Message})
		case reason.CompanionInvalid:
			findings = append(findings, Finding{Rule: o.Reason, Fatal: true, Place: p.Place(), Key: p.Key, Message: o.Message})
		default:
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
	return append(findings, Finding{reason.CompanionMismatch, true, differing[0].Place(), p.Key, message, p.Image.String()})
}

// leftBehind returns the places in companions that still spell the image that a pin has left.
// In a file with overrides they may be another pin's.
func leftBehind(old, p *pin.Pin) []site.Site {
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
func stale(sites []site.Site, old, p *pin.Pin) []site.Site {
	digests := []string{old.Image.Digest}
	for _, companion := range old.Companions() {
		digests = append(digests, lists.Map(pin.Spelling(companion.Images, old.Image), func(s site.Site) string { return s.Image().Digest })...)
	}
	return lists.Where(sites, func(s site.Site) bool {
		image := s.Image()
		hasOldDigest := image.Digest != "" && image.Digest != p.Image.Digest && slices.Contains(digests, image.Digest) && old.Image.Tag != p.Image.Tag
		return hasOldDigest || image.Spells(old.Image) && !image.Spells(p.Image)
	})
}

// touchesCompanions reports whether the change links or edits a companion of a pin.
func (c checker) touchesCompanions(old, p *pin.Pin) bool {
	return slices.ContainsFunc(p.Links, func(link pin.Link) bool {
		before, _ := readIfPresent(c.Base.Files, link.Path)
		after, err := readIfPresent(c.Head.Files, link.Path)
		return err != nil || !bytes.Equal(before, after) || !slices.ContainsFunc(old.Links, func(l pin.Link) bool { return l.Path == link.Path })
	})
}

func differedBefore(old, p *pin.Pin, value site.Site) bool {
	return old.Image.Same(p.Image) && slices.ContainsFunc(old.Companions(), func(c *pin.Companion) bool {
		return c.File.Path == value.File.Path && slices.ContainsFunc(c.Engines, func(e pin.EngineSite) bool { return e.Image().Same(value.Image()) })
	})
}
