package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/lists"
)

const module = "github.com/imagebump/imagebump/"

func goList(t *testing.T, format string, args ...string) []string {
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-buildvcs=false", "-f", format}, args...)...).Output()
	must(t, err)
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(out), module, "./")), "\n")
}

// rooms are the packages of docs/architecture.md, from the top. A package may import only from its own room and those below.
var rooms = []string{
	"cmd/imagebump", "", "internal/render", "internal/job", "internal/config", "gitops", "bumper", "registry",
	"internal/dashboard", "internal/verdict", "internal/lint", "internal/inferencex", "internal/repo", "internal/engine",
	"internal/tag", "internal/bump", "internal/text", "internal/git", "internal/github", "internal/yaml",
	"internal/retry", "internal/reason", "internal/secret", "internal/clock", "internal/memo", "internal/lists", "docs",
}

func roomOf(path string) int {
	return slices.IndexFunc(rooms, func(room string) bool { return path == "./"+room || strings.HasPrefix(path, "./"+room+"/") })
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	forbidden := map[string]string{
		`\./gitops.*`: `\./(bumper|registry|internal/(yaml|repo|lint|engine)).*`,
		`\./(bumper.*|internal/(lint|inferencex|repo|engine))`: `\./internal/(git|github|retry|clock)|os|os/exec|net|net/http`,
		`\./internal/lint`:                         `\./internal/(yaml|inferencex|repo)`, // Rules know launches, and no format.
		`\./gitops/internal/(decide|sweep|marker)`: `\./gitops/internal/(observe|apply)|os|net/http`,
		`\./gitops/internal/observe`:               `\./gitops/internal/apply`,
		`\./internal/sandbox`:                      `\./.*`, // It must not share the beliefs that it tests.
	}
	matches := func(pattern, path string) bool { return regexp.MustCompile(`^(` + pattern + `)$`).MatchString(path) }
	for _, line := range goList(t, `{{.ImportPath}}/ {{join .Imports " "}}`, module+"...") {
		paths := strings.Fields(strings.Replace(line, strings.TrimSuffix(module, "/"), "./", 1))
		own := strings.TrimSuffix(paths[0], "/")
		for _, path := range paths[1:] {
			isForbidden := roomOf(path) >= 0 && roomOf(path) < roomOf(own)
			for importer, imported := range forbidden {
				isForbidden = isForbidden || matches(importer, own) && matches(imported, path)
			}
			if isForbidden {
				t.Errorf("%s imports %s", own, path)
			}
		}
		if roomOf(paths[0]) < 0 && !strings.HasPrefix(own, "./internal/sandbox") {
			t.Errorf("%s has no room", own)
		}
	}
}

func TestWeUseOneYAMLParserAndShipNoTestCode(t *testing.T) {
	t.Parallel()
	if slices.Contains(goList(t, "{{.ImportPath}}", "-deps", "."), "testing") {
		t.Error("the binary has the package testing")
	}
	for _, path := range goList(t, `{{join .Imports "\n"}}`, module+"...") {
		isKustomizes := strings.HasPrefix(path, "sigs.k8s.io/kustomize/")
		if strings.Contains(path, "yaml") && !strings.Contains(path, "goccy") && !isKustomizes && path != "./internal/yaml" {
			t.Errorf("we import %s", path)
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
