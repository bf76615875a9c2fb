package scaffold

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A described is a key of the JSON Schema, which has the words for each.
type described struct {
	Description string
	Properties  map[string]described
}

// forRecipes are the keys that mean nothing in other repositories.
var forRecipes = []string{"changelog-entry", "include", "agentic-scenario", "companions", "regression", "runners"}

// configFile has only what differs from the preset. The rest are comments, so
// that a repository follows the preset when that changes.
func configFile(o Options, schema []byte) ([]byte, error) {
	var root described
	if err := json.Unmarshal(schema, &root); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	out.WriteString("# yaml-language-server: $schema=imagebump.schema.json\n#\n" +
		"# The settings of imagebump. Each is a comment that shows the preset's value.\n" +
		"# Uncomment only what should differ; `imagebump config` shows what applies.\n")
	lastGroup := ""
	for _, s := range o.Preset.Settings {
		group, key, nested := strings.Cut(s.Key, ".")
		if o.Preset.Rules.Plain && slices.Contains(forRecipes, group) {
			continue
		}
		if group != lastGroup {
			fmt.Fprintf(&out, "\n## %s\n", root.Properties[group].Description)
		}
		if nested && group != lastGroup {
			fmt.Fprintf(&out, "# %s:\n", group)
		}
		switch {
		case nested:
			fmt.Fprintf(&out, "#   ## %s\n#   %s: %s\n", root.Properties[group].Properties[key].Description, key, s.Value)
		case s.Key == "include" && len(o.Include) > 0:
			fmt.Fprintf(&out, "include: [%s]\n", strings.Join(o.Include, ", "))
		default:
			fmt.Fprintf(&out, "# %s: %s\n", s.Key, s.Value)
		}
		lastGroup = group
	}
	return out.Bytes(), nil
}
