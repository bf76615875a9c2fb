package render

import (
	"fmt"
	"strings"

	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/text"
)

// What the commands that set a repository up print.

// Examinations shows what the doctor found.
func Examinations(p Printer, lines []job.Examination) string {
	if p.Format == JSON {
		return encode(struct {
			Schema int               `json:"schema"`
			Checks []job.Examination `json:"checks"`
		}{schema, orEmpty(lines)})
	}
	var groups []group
	counts := map[job.Health]int{}
	for _, e := range lines {
		counts[e.Status]++
		if e.Cure != "" {
			e.Message += "; " + e.Cure
		}
		tone := map[job.Health]tone{job.Healthy: good, job.Doubtful: caution, job.Broken: bad}[e.Status]
		if len(groups) == 0 || groups[len(groups)-1].badge != string(e.Status) {
			groups = append(groups, group{badge: string(e.Status), tone: tone})
		}
		last := &groups[len(groups)-1]
		last.rows = append(last.rows, row{key: e.Name, note: e.Message})
	}
	o := outline{headline: fmt.Sprintf("%d ok, %s, %s", counts[job.Healthy], text.Count(counts[job.Doubtful], "warning"), text.Count(counts[job.Broken], "failure"))}
	if p.Format == Markdown {
		o.add("", groups...)
		return markdownOutline(o)
	}
	const nameColumn, messageColumn = 9, 19
	page := &page{palette: p.palette(), width: p.Width}
	for _, g := range groups {
		for _, r := range g.rows {
			page.put(g.badge, page.tones[g.tone], 0, 0, 0)
			page.put(r.key, page.bold, nameColumn, 1, nameColumn)
			page.flow(r.note, page.tones[plain], messageColumn, messageColumn)
			page.end()
		}
	}
	page.end()
	page.flow(o.headline, page.bold, 0, 0)
	page.end()
	return page.out.String()
}

// Settings shows the effective config. As a table it is YAML, with each value's
// source as a comment.
func Settings(p Printer, c config.Config) string {
	if p.Format == JSON {
		return encode(struct {
			Schema   int              `json:"schema"`
			Preset   string           `json:"preset"`
			Settings []config.Setting `json:"settings"`
		}{schema, c.Preset, c.Settings})
	}
	const sourceColumn = 46
	var out strings.Builder
	paint, lastGroup := p.palette(), ""
	for _, s := range c.Settings {
		line := s.Key + ": " + s.Value
		if group, key, nested := strings.Cut(s.Key, "."); nested {
			if group != lastGroup {
				out.WriteString(group + ":\n")
			}
			line, lastGroup = "  "+key+": "+s.Value, group
		}
		fmt.Fprintf(&out, "%-*s  %s\n", sourceColumn, Inert(line), paint.paint(paint.faint, "# "+Inert(s.Source)))
	}
	if p.Format == Markdown {
		return text.Block("yaml", out.String()) + "\n"
	}
	return out.String()
}
