package job

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// configFile has only what was found. The schema explains the rest, and a repository follows the preset when that changes.
func configFile(o setup) []byte {
	var out bytes.Buffer
	out.WriteString("# yaml-language-server: $schema=imagebump.schema.json\n")
	out.WriteString("# Only what differs from the preset. `imagebump config` shows all settings.\n")
	if len(o.Include) > 0 {
		fmt.Fprintf(&out, "include: [%s]\n", strings.Join(o.Include, ", "))
	}
	list := func(key, comment string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&out, "\n# %s\n%s:\n  - %s\n", comment, key, strings.Join(items, "\n  - "))
		}
	}
	list("images", "Mirrors and other builds of the engines. Their registries are contacted.", o.Images)
	list("priority", "What is swept first, after ci-priority.yaml.", lists.Map(o.Priority, strconv.Quote))
	if o.Published != "" {
		fmt.Fprintf(&out, "\n# The baseline for a recipe whose last sweep has expired.\nsweep:\n  published: %s\n", o.Published)
	}
	return out.Bytes()
}
