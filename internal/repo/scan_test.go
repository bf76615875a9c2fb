package repo

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
)

func TestWherePinsAreFound(t *testing.T) {
	const image = "vllm/vllm-openai"
	for _, c := range []struct{ name, text, want string }{
		{"compose.yaml", "services: {llm: {image: " + image + ":v1}}", "compose.yaml:llm v1"},
		{"values.yaml", "image: {repository: " + image + ", tag: v1}", "values.yaml v1"},
		{"Dockerfile", "ARG V=1\nFROM " + image + ":v${V} AS server", "Dockerfile:server v1"},
		{"run.sh", "# docker run " + image + ":v0\nIMAGE=" + image + ":v1", "run.sh:IMAGE v1"},
		{"run.sh", "docker run " + image + ":$(cat version)", ""},
		{"README.md", "docker run " + image + ":v1", ""},
	} {
		pins, _ := NewScanner(fstest.MapFS{c.name: {Data: []byte(c.text)}}, site.Selection{}, engine.Tracked()).Pins([]string{c.name})
		if got := strings.Join(lists.Map(pins, func(p *Pin) string { return p.Key + " " + p.Image.Tag }), "; "); got != c.want {
			t.Errorf("%s has %q, want %q", c.text, got, c.want)
		}
	}
}
