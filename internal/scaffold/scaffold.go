// Package scaffold writes the files that set a repository up.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/config"
)

//go:embed templates
var templates embed.FS

// placeholder stands for the action's home in the templates.
const placeholder = "REPLACE-WITH-OWNER/imagebump@main"

// Options say how to write.
type Options struct {
	Action string // owner/repo@ref or ./path; empty keeps the placeholder.
	Force  bool
}

var actionHome = regexp.MustCompile(`^([\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*)$`)

// Write returns a line for each file, which says what became of it.
func Write(dir string, o Options) (lines []string, err error) {
	if o.Action != "" && !actionHome.MatchString(o.Action) {
		return nil, fmt.Errorf("%q is no place for an action; write --action as owner/repo@ref", o.Action)
	}
	root, err := os.OpenRoot(dir) // No link can lead a write elsewhere.
	if err != nil {
		return nil, fmt.Errorf("%w; give the root of the recipe repository with --dir", err)
	}
	defer root.Close()
	existing, _, _ := config.Find(root.FS())
	for _, file := range []struct{ template, path string }{
		{"imagebump.yaml", cmp.Or(existing, config.Path)},
		{"imagebump.schema.json", ".github/imagebump.schema.json"},
		{"schedule.yml", ".github/workflows/imagebump.yml"},
		{"check.yml", ".github/workflows/imagebump-check.yml"},
	} {
		data, err := templates.ReadFile("templates/" + file.template)
		if err != nil {
			return lines, err
		}
		if o.Action != "" {
			data = regexp.MustCompile(placeholder+`.*`).ReplaceAllLiteral(data, []byte(o.Action))
		}
		line, err := write(root, file.path, data, o.Force)
		if err != nil {
			return lines, fmt.Errorf("writing %s: %w; mend that and run init again", file.path, err)
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func write(root *os.Root, path string, data []byte, force bool) (string, error) {
	switch old, err := root.ReadFile(path); {
	case err == nil && bytes.Equal(old, data):
		return "kept   " + path + " (it is up to date)", nil
	case err == nil && !force:
		return "kept   " + path + " (it exists; --force overwrites it)", nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return "wrote  " + path, root.WriteFile(path, data, 0o644)
}

// NextSteps says what a person still has to do.
func NextSteps(o Options) string {
	steps := []string{
		"Create a GitHub App and install it on the repository. Give it write access to\n" +
			"contents, pull requests and issues, and read access to checks and actions.\n" +
			"A label that is added with the workflow's own token starts no sweep.",
		"Store the App's ID in the Actions variable IMAGEBUMP_APP_ID, and its private\nkey in the secret IMAGEBUMP_APP_KEY.",
		"See what would open with: imagebump report",
		"Commit the files, then start the workflow \"imagebump\" by hand as a dry run.",
	}
	if o.Action == "" {
		steps = append([]string{"In both workflows, replace " + placeholder + "\nwith the place of your copy of imagebump."}, steps...)
	}
	out := "Left to do:\n"
	for i, step := range steps {
		out += fmt.Sprintf("  %d. %s\n", i+1, strings.ReplaceAll(step, "\n", "\n     "))
	}
	return out
}
