package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

var numbered = sandboxtest.Numbered

// costlyFiles are the worst that we know: each is near a limit, or just beyond it.
func costlyFiles() map[string]sandbox.Files {
	const image = vllm + ":v0.20.0"
	one, repeat := recipe("a", "h200", "v0.20.0"), strings.Repeat
	linked := one + "  additional-settings:\n  - CONFIG_FILE=recipes/x.yaml\n"
	return map[string]sandbox.Files{
		"tiny entries":   {changelog: repeat("- a\n", 3_900_000)},
		"blank lines":    {changelog: oldEntry + repeat("\n", 15<<20)},
		"whole entries":  {changelog: numbered(19_000, "- config-keys:\n    - a\n  description:\n    - \"%d "+repeat("x", 700)+"\"\n  pr-link: XXX\n\n")},
		"long texts":     {changelog: repeat("- description: |\n"+repeat("    text text text text text text\n", 55_000), 8)},
		"empty values":   {changelog: repeat("- a:\n"+repeat("  -\n", 98_000), 2)},
		"unknown keys":   {changelog: numbered(19_000, "- config-keys: [other-%d]\n"), master: one + numbered(2000, "key-%d: {image: a/b}\n")},
		"recipes":        {master: numbered(19_000, "r%d:\n  image: "+image+"\n  runner: h200\n")},
		"one anchor":     {master: ".b: &b {image: " + image + ", runner: h200}\n" + numbered(19_000, "r%d: {<<: *b}\n")},
		"comments":       {master: repeat("# imagebump hold\n# "+image+"\n", 200_000) + one},
		"a companion":    {master: linked, multiNode + "x.yaml": numbered(8, "l%d:\n"+repeat("- "+image+"\n", 45_000))},
		"a plain script": {master: sandbox.Deleted, "a.sh": repeat("I="+image+" "+repeat("xxxxxxxxx ", 38), 4990)},
		"holds":          {master: numbered(300, "r%d:\n  image: "+image+"\n  runner: h200\n"), settings: "holds:\n" + numbered(1990, "- recipes: other%d\n")},
	}
}

// BenchmarkCostlyFiles reports the worst of four commands on each: with the file
// in somebody's pull request, and then on the base.
func BenchmarkCostlyFiles(b *testing.B) {
	gnuTime, binary := findGNUTime(b), buildBinary(b)
	for name, files := range costlyFiles() {
		b.Run(name, func(b *testing.B) {
			var seconds, kiB float64
			for b.Loop() {
				w := simpleWorld(b)
				measure := func(line string) {
					figures := filepath.Join(b.TempDir(), "figures")
					cmd := exec.CommandContext(b.Context(), gnuTime, append([]string{"--quiet", "--format=%e %M", "--output=" + figures, binary}, strings.Fields(line)...)...)
					cmd.Dir, cmd.Env = w.dir, w.command().Env
					if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() > 2 || strings.Contains(string(out), "goroutine ") {
						b.Fatalf("%s crashed: %.500s", line, out)
					}
					var took, peak float64
					_, err := fmt.Sscan(readFile(b, figures), &took, &peak)
					must(b, err)
					seconds, kiB = max(seconds, took), max(kiB, peak)
				}
				w.Propose("costly", "", files)
				measure("run --dry-run")
				w.Commit(sandbox.Main, "Add a costly file", files)
				w.inCheckout("pull", "--quiet")
				for _, line := range []string{"report", "check --base HEAD^", "bump vllm latest --local --yes"} {
					measure(line)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(seconds, "worst-s")
			b.ReportMetric(kiB/1024, "peak-MiB")
		})
	}
}
