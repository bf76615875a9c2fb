package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// lintAChart returns what lint says of the chart with which the READMEs open.
func lintAChart(t *testing.T) string {
	const template = "kind: Pod\nspec:\n  containers:\n      - image: {{ .Values.image }}\n        args:\n"
	dir := t.TempDir()
	writeFiles(t, dir, sandbox.Files{
		"chart/Chart.yaml":                "name: a",
		"chart/values.yaml":               "image: " + vllm + ":v0.19.1",
		"chart/templates/deployment.yaml": template + strings.Repeat("\n", 31) + "        - --disable-log-requests\n",
	})
	w := localWorld(t, dir)
	w.variables["IMAGEBUMP_SOURCE_URL"], w.variables["COLUMNS"] = "builtin", "100"
	return w.execute(t.Context(), "lint").stdout
}

func TestTheReadmesQuoteRealOutput(t *testing.T) {
	t.Parallel()
	w := localWorld(t, t.TempDir())
	w.variables["COLUMNS"] = "100"
	printed := "\n" + lintAChart(t) + w.execute(t.Context(), "demo").stdout
	for name, count := range map[string]int{"README.md": 4, "README_zh.md": 4, "docs/inferencex.md": 1} {
		excerpts := regexp.MustCompile("(?s)```(?:text|diff)\n(.*?)```").FindAllStringSubmatch(readFile(t, sandboxtest.Root(), name), -1)
		same(t, count, len(excerpts))
		for _, excerpt := range excerpts {
			for line := range strings.Lines(excerpt[1]) {
				if !strings.Contains(printed, "\n"+line) {
					t.Errorf("%s has a line that neither lint nor the demo prints: %s", name, line)
				}
			}
		}
	}
}

// A guide's commands run in turn, in a repository with its first example.
func TestTheGuidesShowWhatTheCommandsPrint(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"lint.md", "fresh.md"} {
		path := filepath.Join(sandboxtest.Root(), "docs", name)
		page := readFile(t, path)
		w := worldOf(t, sandboxtest.New(t, vllm+":v0.16.0 60\n"+vllm+":v0.19.1 30\n"), sandbox.Files{
			"compose.yaml": regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1],
		})
		w.variables["IMAGEBUMP_SOURCE_URL"], w.variables["COLUMNS"] = "builtin", "110"
		followed := regexp.MustCompile("(?s)\\$ imagebump .*?```").ReplaceAllStringFunc(page, func(block string) string {
			command, _, _ := strings.Cut(block, "\n")
			return command + "\n" + w.execute(t.Context(), strings.Fields(command)[2:]...).stdout + "```"
		})
		if os.Getenv("IMAGEBUMP_UPDATE") != "" {
			must(t, os.WriteFile(path, []byte(followed), 0o600))
		}
		same(t, readFile(t, path), followed)
		contains(t, followed, "$ imagebump", "--disable-log-requests")
	}
}
