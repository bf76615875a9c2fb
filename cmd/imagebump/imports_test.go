package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/base/lists"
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
	const app, public = `\./internal/(app/.*|sandbox.*)`, `\./(bumper|gitops|registry).*`
	const effects = `\./internal/base/(git|forge|retry|clock)|os|os/exec|net|net/http`
	forbidden := map[string]string{
		`\./internal/base/.*`: app + "|" + public,
		`\./registry`:         app + `|\./(bumper|gitops|internal/base/(git|forge|yamlfile))`,
		`\./gitops.*`:         app + `|\./(bumper|registry|internal/base/yamlfile)`,
		`\./bumper.*`:         app + `|\./gitops|` + effects,
		// Only those who read files know their formats.
		`\./bumper/internal/(pin|choose|gate|describe|analysis|diagnostic)`: `\./(internal/base/yamlfile|bumper/internal/(scan|recipe|launch/.*))`,
		// Analyzers need no move, and the readers no engine.
		`\./bumper/internal/(analysis|engine)`:           `\./bumper/internal/(pin|choose|gate)`,
		`\./bumper/internal/(site|scan|recipe|launch.*)`: `\./bumper/internal/(engine|analysis|choose|gate)`,
		// Deciding has no effects, and observing no writes.
		`\./gitops/internal/(steps|decide|admit|snapshot|policy|results|sweep|diagnosis|marker)`: `\./gitops/internal/(remote|observe|evidence|apply)|os|net/http`,
		`\./gitops/internal/(remote|observe|evidence)`:                                           `\./gitops/internal/(steps|apply)`,
		`\./internal/sandbox`: `\./.*`, // It must not share the beliefs that it tests.
	}
	matches := func(pattern, path string) bool { return regexp.MustCompile(`^(` + pattern + `)$`).MatchString(path) }
	guarded := map[string]bool{}
	for _, line := range goList(t, `{{.ImportPath}} {{join .Imports " "}}`, module+"...") {
		paths := strings.Fields(line)
		for importer, imported := range forbidden {
			if !matches(importer, paths[0]) || strings.HasSuffix(paths[0], "/launchtest") {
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
		if path == "testing" || strings.Contains(path, "yaml") && !strings.Contains(path, "goccy") && path != "./internal/base/yamlfile" {
			t.Errorf("the binary has %s", path)
		}
	}
}

func TestNoTypeSprawls(t *testing.T) {
	t.Parallel()
	receiver := regexp.MustCompile(`(?m)^func \((?:\w+ )?\*?(\w+)`)
	for _, line := range goList(t, `{{.Dir}}|{{join .GoFiles "|"}}`, module+"...") {
		names, files := strings.Split(line, "|"), map[string][]string{}
		for _, name := range names[1:] {
			for _, m := range receiver.FindAllStringSubmatch(readFile(t, names[0], name), -1) {
				files[m[1]] = lists.Add(files[m[1]], name)
			}
		}
		for typeName, spread := range files {
			if len(spread) > 5 {
				t.Errorf("%s has methods in %q; split it by subject", typeName, spread)
			}
		}
	}
}
