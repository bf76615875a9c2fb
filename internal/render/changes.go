package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Changes shows what breaks, then what changes silently, and then the rest, folded.
func Changes(p Printer, all bumper.Differences) string {
	if p.Format == JSON {
		return encode(struct {
			Schema int `json:"schema"`
			bumper.Differences
		}{schema, all})
	}
	weighing := func(weight string) []bumper.Difference {
		return lists.Where(all.Changes, func(d bumper.Difference) bool { return d.Weight == weight })
	}
	breaks, silent, rest := weighing("breaks"), weighing("silent"), weighing("other")
	o := outline{headline: fmt.Sprintf("%s %s → %s: %d that can break a launch, %d silent, %d other",
		all.Engine, text.ShortRevision(all.From), text.ShortRevision(all.To), len(breaks), len(silent), len(rest))}
	o.add("What breaks", byKind(breaks, bad)...)
	o.add("What changes silently", byKind(silent, caution)...)
	if p.Verbose || p.Format == Markdown {
		o.addFolded("The rest", byKind(rest, plain)...)
	} else if len(rest) > 0 {
		counts := lists.Map(byKind(rest, plain), func(g group) string { return fmt.Sprintf("%s %d", g.badge, len(g.rows)) })
		o.footer = append(o.footer, "The rest is new or harmless: "+strings.Join(counts, ", ")+". --verbose lists it.")
	}
	for _, fact := range all.Facts {
		if fact.Why != "" {
			o.footer = append(o.footer, fmt.Sprintf("Not known: %s, since %s.", fact.Name, fact.Why))
		}
	}
	return p.outline(o)
}

var kindNames = map[string]string{"name": "registries", "cuda": "toolkit", "gpu": "GPUs", "dependency": "dependencies"}

func byKind(changes []bumper.Difference, shade tone) []group {
	rowOf := func(d bumper.Difference) row {
		if len(d.Keys) > 0 {
			d.Message += " (" + text.Count(len(d.Keys), "pin") + ")"
		}
		return row{key: d.Name, note: d.Message}
	}
	kinds := lists.GroupBy(changes, func(d bumper.Difference) string { return d.Kind })
	return lists.Map(kinds, func(alike []bumper.Difference) group {
		return group{badge: cmp.Or(kindNames[alike[0].Kind], alike[0].Kind+"s"), tone: shade, rows: lists.Map(alike, rowOf)}
	})
}
