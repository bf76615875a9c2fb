package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/imagebump/imagebump/"

func goList(t *testing.T, format string, args ...string) []string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-buildvcs=false", "-f", format}, args...)...).Output()
	must(t, err)
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(out), module, "./")), "\n")
}

// Data flows one way: files → recipes → plan → changes → actions.
func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	const above = `\./internal/(config|job|render|demo|scaffold|schedule|sandbox)`
	forbidden := map[string]string{
		`\./registry`: above + `|\./(bumper|gitops|internal/(git|forge|yamlfile))`,
		`\./gitops`:   above + `|\./(bumper|registry|internal/yamlfile)`,
		`\./bumper.*`: above + `|\./(gitops|internal/(git|forge|retry))|os|os/exec|net|net/http`,

		`\./internal/(forge|git|retry|secret|suggest|text|yamlfile)`: above + `|\./(bumper|gitops|registry)`,
		`\./internal/sandbox`: `\./.*`, // It must not share the beliefs that it tests.
	}
	matches := func(pattern, path string) bool { return regexp.MustCompile(`^(` + pattern + `)$`).MatchString(path) }
	guarded := map[string]bool{}
	for _, line := range goList(t, `{{.ImportPath}} {{join .Imports " "}}`, module+"...") {
		paths := strings.Fields(line)
		for importer, imported := range forbidden {
			if !matches(importer, paths[0]) {
				continue
			}
			guarded[importer] = true
			for _, path := range paths[1:] {
				if matches(imported, path) {
					t.Errorf("%s imports %s", paths[0], path)
				}
			}
		}
	}
	same(t, len(forbidden), len(guarded))
}

func TestTheBinaryHasOneYAMLParserAndNoTestCode(t *testing.T) {
	t.Parallel()
	for _, path := range goList(t, "{{.ImportPath}}", "-deps", ".") {
		if path == "testing" || strings.Contains(path, "yaml") && !strings.Contains(path, "goccy") && path != "./internal/yamlfile" {
			t.Errorf("the binary has %s", path)
		}
	}
}
