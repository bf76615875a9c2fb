package repo

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/lists"
)

func TestFilters(t *testing.T) {
	keys := []string{"dsr1-fp8-b200", "dsr1-fp8-b200-mtp", "dsr1-fp4-gb200", "deploy/prod.yaml:llm"}
	for terms, want := range map[string]string{
		"b200":           "dsr1-fp8-b200 dsr1-fp8-b200-mtp",
		"DSR1-fp8-b200":  "dsr1-fp8-b200",
		"*b200 fp4":      "dsr1-fp4-gb200",
		"mtp,gb200 dsr1": "dsr1-fp8-b200-mtp dsr1-fp4-gb200",
		"deploy/":        "deploy/prod.yaml:llm",
		"b20":            "",
	} {
		if got := strings.Join(lists.Where(keys, NewFilter([]string{terms}, keys).Matches), " "); got != want {
			t.Errorf("%q selects %q, want %q", terms, got, want)
		}
	}
	if err := NoMatch("key", []string{"gb300"}, keys); !strings.Contains(err.Error(), "are dsr1-fp4-gb200,") {
		t.Error(err)
	}
}
