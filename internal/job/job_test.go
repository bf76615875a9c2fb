package job

import (
	"testing"
)

func TestOriginsNameTheirRepository(t *testing.T) {
	for origin, want := range map[string]string{
		"https://github.com/Owner/re.po.git":       "Owner/re.po",
		"https://example.invalid:8443/git/o/r/":    "o/r",
		"git@github.com:o/r.git":                   "o/r",
		"work-alias:o/r":                           "o/r",
		"ssh://git@example.invalid:2222/o/r.git":   "o/r",
		"/srv/git/r.git":                           "",
		"file:///srv/git/r.git":                    "",
		"https://example.invalid/only-a-name.git/": "",
	} {
		if got := append(hostedOrigin.FindStringSubmatch(origin), "", "")[1]; got != want {
			t.Errorf("%s names %q, want %q", origin, got, want)
		}
	}
}
