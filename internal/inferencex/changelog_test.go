package inferencex

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
)

func TestWhatAChangeDoesToTheChangelog(t *testing.T) {
	const old = "- config-keys:\n    - a\n  description:\n    - \"First\"\n  pr-link: XXX\n"
	log, err := OpenChangelog("log.yaml", []byte(old))
	if err != nil {
		t.Fatal(err)
	}
	appended := string(log.Append(log.Data, Entry{Keys: []string{"b: #1"}, Descriptions: []string{`A "second"`}, Link: "XXX"}))
	for name, c := range map[string]struct{ after, want string }{
		"appended":  {appended, "[] [b: #1]"},
		"rewritten": {strings.Replace(old, "First", "Other", 1), "[changelog-rewritten] []"},
		"broken":    {old + "- [", "[changelog-invalid] []"},
	} {
		diff := CompareChangelogs("log.yaml", []byte(old), []byte(c.after), nil)
		rules := lists.Map(diff.Faults, func(f ChangelogFault) reason.Code { return f.Rule })
		if got := fmt.Sprint(rules, lists.Map(diff.Added, func(e Listed) string { return e.Keys[0].Text })); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
