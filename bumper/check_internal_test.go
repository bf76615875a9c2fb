package bumper

import (
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

func TestWhichLanguagesATitleLacks(t *testing.T) {
	for title, want := range map[string]string{
		"Update the image / 升级镜像":         "",
		"[Klaud Cold] 升级 vllm nightly":    "the title has no English; add it",
		"Update `镜像` https://a.invalid/镜": "the title has no Chinese; add it",
	} {
		found := checker{Proposal: Proposal{Title: &title}, head: &Tree{rules: Rules{Conventions: text.Conventions{Languages: []string{"en", "zh"}}}}}.languages()
		if got := append(found, lint.Diagnostic{})[0]; got.Message != want || got.Severity.FailsCheck() {
			t.Errorf("%q: %+v", title, got)
		}
	}
}

func TestWhichSitesAreStale(t *testing.T) {
	first, second := "@sha256:"+strings.Repeat("1", 64), "@sha256:"+strings.Repeat("2", 64)
	old, now := &repo.Pin{Image: tag.ParseReference("a/b:v1" + first)}, &repo.Pin{Image: tag.ParseReference("a/b:v2" + second)}
	for image, want := range map[string]bool{"a/b:v1": true, "a/b" + first: true, "a/b:v2" + first: true, "a/b:v2": false, "a/b" + second: false, "a/c:v1": false} {
		if got := stale([]site.Site{{Text: image}}, old, now) != nil; got != want {
			t.Errorf("%s: %v", image, got)
		}
	}
}
