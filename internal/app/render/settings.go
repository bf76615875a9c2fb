package render

import (
	"fmt"
	"strings"

	"github.com/imagebump/imagebump/internal/app/config"
	"github.com/imagebump/imagebump/internal/base/markdown"
)

// Settings shows the effective config. As a table it is YAML, with each value's
// source as a comment.
func (p Printer) Settings(c config.Config) string {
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
		return markdown.Block("yaml", out.String()) + "\n"
	}
	return out.String()
}
