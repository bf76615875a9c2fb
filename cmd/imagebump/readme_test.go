package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestTheReadmesQuoteTheDemo(t *testing.T) {
	t.Parallel()
	w := localWorld(t, t.TempDir())
	w.variables["COLUMNS"] = "100"
	demo := w.execute(t.Context(), "demo").stdout
	for _, name := range []string{"README.md", "README_zh.md"} {
		excerpts := regexp.MustCompile("(?s)```(?:text|diff)\n(.*?)```").FindAllStringSubmatch(readFile(t, sandboxtest.Root(), name), -1)
		same(t, 3, len(excerpts))
		for _, excerpt := range excerpts {
			for line := range strings.Lines(excerpt[1]) {
				if !strings.Contains(demo, "\n"+line) {
					t.Errorf("%s has a line that the demo does not print: %s", name, line)
				}
			}
		}
	}
}
