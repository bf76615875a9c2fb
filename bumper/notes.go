package bumper

import (
	"bytes"
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// notes are what a reviewer should know about one move.
func notes(m gate.Move) (all []text.Phrase) {
	if _, known := m.From.Order(m.To); !known && m.From.TagGone && m.Reason == reason.NewerNightly {
		all = append(all, text.OrderUnproven)
	}
	if m.From.Kind != tag.Custom && m.Reason != reason.Graduated && m.From.Variant != m.To.Variant {
		all = append(all, text.VariantChanged(m.From.Variant.String(), m.To.Variant.String()))
	}
	all = slices.Concat(all, toolkitNotes(m), noteWords(m, false), staleComments(m))
	for _, companion := range m.Pin.Companions() {
		_, stale := gate.Versions(m, companion)
		for _, value := range stale {
			all = append(all, text.StaleFramework(value.File.Path, value.Line, strings.ReplaceAll(m.From.Product.Engine, "-", "_"), value.Text))
		}
	}
	return all
}

// noteWords returns those of the notes that are background, or of the others.
func noteWords(m gate.Move, background bool) (all []text.Phrase) {
	for _, d := range lint.Notes(m.Diagnostics) {
		if d.IsBackground() == background {
			all = append(all, d.Words)
		}
	}
	return all
}

func toolkitNotes(m gate.Move) []text.Phrase {
	from, to := m.From.Target, *m.To
	bare := from.Variant.Toolkit == "" && to.Variant.Toolkit == ""
	if m.FromCUDA != "" && m.ToCUDA != "" {
		return toolkitChange("CUDA "+m.FromCUDA, "CUDA "+m.ToCUDA, bare)
	}
	if bare && from.Kind.IsNightly() && to.Kind.IsNightly() {
		now, since := to.Product.LineOn(to.Time())
		switch before, _ := from.Product.LineOn(cmp.Or(from.Time(), since.AddDate(0, 0, -1))); {
		case before == now || before == "":
		case !from.Time().IsZero():
			return []text.Phrase{text.DefaultToolkitChanged(before, now)}
		case to.Time().Before(since.AddDate(0, 3, 0)): // After that, few pins are from before.
			return []text.Phrase{text.ToolkitMayHaveChanged(before, now, since)}
		}
		return nil
	}
	said := func(t choose.Target) bool { return t.Variant.Toolkit != "" || t.Kind == tag.Release }
	if !said(from) || !said(to) {
		return nil
	}
	return toolkitChange(from.Product.LineHad(from.Variant, from.Version), to.Product.LineHad(to.Variant, to.Version), bare)
}

func toolkitChange(before, now string, bare bool) []text.Phrase {
	switch {
	case before == now:
		return nil
	case bare:
		return []text.Phrase{text.DefaultToolkitChanged(before, now)}
	default:
		return []text.Phrase{text.ToolkitChanged(before, now)}
	}
}

// staleComments finds the comments that name the old tag: above and within the
// pin's entry, and anywhere in its companions.
func staleComments(m gate.Move) (all []text.Phrase) {
	old := m.From.Name
	if old == "" || old == m.To.Name {
		return nil
	}
	const most = 20
	mention := sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|\s|\x{feff})#(.*[^\w.-])?` + regexp.QuoteMeta(old) + `\.?([^\w.-]|$)`)
	})
	search := func(file *site.File, first, last int) {
		for number, line := range file.LinesFrom(first) {
			if number > last || len(all) == most {
				return
			}
			if bytes.Contains(line, []byte(old)) && bytes.Contains(line, []byte("#")) && mention().Match(line) && !bytes.HasPrefix(line, []byte("#SBATCH")) {
				all = append(all, text.StaleComment(file.Path, number))
			}
		}
	}
	search(m.Pin.Sites[0].File, m.Pin.FirstLine, m.Pin.LastLine)
	for _, companion := range m.Pin.Companions() {
		search(companion.File, 1, math.MaxInt)
	}
	return all
}
