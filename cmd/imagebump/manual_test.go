package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/docs"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func flagTable(flags *pflag.FlagSet) (table string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal != "" {
			value = ""
		}
		table += fmt.Sprintf("| `%s` | %s |\n", strings.TrimSpace("--"+flag.Name+" "+strings.ToUpper(value)), strings.ReplaceAll(usage, "|", `\|`))
	})
	if table == "" {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + table
}

func TestTheReferenceOfCommandsIsMadeFromTheCode(t *testing.T) {
	root := newRoot(&app{})
	sandboxtest.Generated(t, "docs/commands.md", "flags", flagTable(root.PersistentFlags()))
	for _, cmd := range lists.Where(root.Commands(), func(cmd *cobra.Command) bool { return cmd.Name() != "help" }) {
		contains(t, cmd.Example, "imagebump ")
		usage := fmt.Sprintf("`imagebump %s`: %s.\n", cmd.Use, strings.ToLower(cmd.Short[:1])+cmd.Short[1:])
		sandboxtest.Generated(t, "docs/commands.md", cmd.Name(), usage+flagTable(cmd.LocalNonPersistentFlags()))
	}
}

func TestEachExampleOfARule(t *testing.T) {
	t.Parallel()
	example := regexp.MustCompile("(?s)(Bad|Good):\n\n```(\\w+)\n(.*?)```")
	for _, rule := range docs.Rules() {
		examples := example.FindAllStringSubmatch(rule.Markdown, -1)
		same(t, 2, len(examples))
		for _, e := range examples {
			w := localWorld(t, t.TempDir())
			w.AddModel("acme/old", "MllamaForConditionalGeneration", false)
			w.variables["IMAGEBUMP_SOURCE_URL"] = "builtin"
			writeFiles(t, w.dir, sandbox.Files{"a." + e[2]: e[3], settings: regexp.MustCompile(`hardware: \[.*\]`).FindString(rule.Markdown)})
			o := w.execute(t.Context(), "lint", "--format", "json")
			found := lists.Add(nil, lists.Map(o.Findings, func(f bumper.Finding) string { return f.Rule })...)
			if want := map[string][]string{"Bad": {rule.Name}}[e[1]]; !slices.Equal(found, want) || o.code == 2 {
				t.Errorf("%s, %s: got %+v %s", rule.Name, e[1], o.Findings, o.stderr)
			}
			if e[1] == "Bad" {
				contains(t, w.execute(t.Context(), "lint", "--format", "sarif").stdout, `"helpUri": "`+rule.URL())
				contains(t, w.execute(t.Context(), "explain", rule.Name).stdout, rule.Summary, strings.Split(e[3], "\n")[0])
			}
		}
	}
}

func TestNoLinkIsDead(t *testing.T) {
	t.Parallel()
	top, _ := filepath.Glob(filepath.Join(sandboxtest.Root(), "*.md"))
	manual, _ := filepath.Glob(filepath.Join(sandboxtest.Root(), "docs", "*.md"))
	link, heading, notInAnchor := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\pL\d -]`)
	followed := 0
	for _, page := range slices.Concat(top, manual) {
		for _, m := range link.FindAllStringSubmatch(readFile(t, page), -1) {
			target := page
			if followed++; m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			data, err := os.ReadFile(target)
			isMeant := func(h []string) bool {
				return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == m[2]
			}
			if err != nil || m[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(string(data), -1), isMeant) {
				t.Errorf("%s: %s is dead", filepath.Base(page), m[0])
			}
		}
	}
	same(t, true, followed > 50)
}
