package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// lintAChart returns what lint says of the chart with which the READMEs open.
func lintAChart(t *testing.T) string {
	const template = "kind: Pod\nspec:\n  containers:\n      - image: {{ .Values.image }}\n        args:\n"
	dir, source := t.TempDir(), t.TempDir()
	writeFiles(t, dir, sandbox.Files{
		"chart/Chart.yaml":                "name: a",
		"chart/values.yaml":               "image: " + vllm + ":v0.19.1",
		"chart/templates/deployment.yaml": template + strings.Repeat("\n", 31) + "        - --disable-log-requests\n",
	})
	release := func(tag, flag string) sandbox.Version {
		return sandbox.Version{Tag: tag, At: sandboxtest.Today, Files: sandbox.Files{
			"vllm/engine/arg_utils.py": "p.add_argument('" + flag + "', action='store_true') # " + tag, "vllm/entrypoints/cli_args.py": "pass",
		}}
	}
	_, err := sandbox.Publish(source, "vllm-project/vllm", release("v0.16.0", "--disable-log-requests"), release("v0.17.0", "--x"), release("v0.19.1", "--x"))
	must(t, err)
	w := localWorld(t, dir)
	w.variables["IMAGEBUMP_SOURCE_URL"], w.variables["IMAGEBUMP_CACHE_DIR"] = source, t.TempDir()
	return w.execute(t.Context(), "lint").stdout
}

func TestTheReadmesQuoteRealOutput(t *testing.T) {
	t.Parallel()
	w := localWorld(t, t.TempDir())
	w.variables["COLUMNS"] = "100"
	printed := "\n" + lintAChart(t) + w.execute(t.Context(), "demo").stdout
	for _, name := range []string{"README.md", "README_zh.md"} {
		excerpts := regexp.MustCompile("(?s)```(?:text|diff)\n(.*?)```").FindAllStringSubmatch(readFile(t, sandboxtest.Root(), name), -1)
		same(t, 4, len(excerpts))
		for _, excerpt := range excerpts {
			for line := range strings.Lines(excerpt[1]) {
				if !strings.Contains(printed, "\n"+line) {
					t.Errorf("%s has a line that neither lint nor the demo prints: %s", name, line)
				}
			}
		}
	}
}
