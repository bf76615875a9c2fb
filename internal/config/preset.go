package config

import (
	"bytes"
	"embed"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/memo"
	"github.com/imagebump/imagebump/internal/yaml"
)

//go:embed presets
var presetFiles embed.FS

// The presets. Classic has every key, and lies beneath the others.
const (
	Classic    = "inferencex-classic"
	InferenceX = "inferencex"
	Plain      = "plain"
)

// Presets are their names, in the order in which their files are looked for.
var Presets = []string{InferenceX, Classic, Plain}

// projectFolder is where the preset inferencex expects its files.
const projectFolder = "inferencex-e2e/"

// A Folder is where a command works: a repository, or a subfolder of one.
type Folder struct {
	Files, Root fs.FS
	Prefix      string // From the root: empty, or ending in a slash.
	// LeftOut reads a file that a sparse checkout does not show. It may be nil.
	LeftOut func(path string) ([]byte, error)
}

var parsedPresets memo.Once[string, *yaml.File]

func presetLayer(name string) layer {
	return layer{name: "preset " + name, file: parsedPresets.Get(name, func(string) *yaml.File {
		data, _ := presetFiles.ReadFile("presets/" + name + ".yaml") // A test reads them all.
		file, _ := yaml.Parse(name, data)
		return file
	})}
}

// presetLayers returns a preset's files, the lowest first.
func presetLayers(name string) []layer {
	if name == Classic {
		return []layer{presetLayer(Classic)}
	}
	return []layer{{presetLayer(Classic).file, "preset " + name}, presetLayer(name)}
}

// choosePreset lets the files decide. The user's own `files` keep the classic
// preset wherever they have recipes, so that a config older than presets means what it meant.
func choosePreset(folder Folder, ownFiles []string) string {
	if hasRecipes(folder.Files, ownFiles) {
		return Classic
	}
	for _, name := range Presets {
		files := presetPatterns.Get(name, patternsOf)
		if name == Plain && !isWithinRecipes(folder) || name != Plain && matchesAny(folder.Files, files) ||
			name == InferenceX && folder.Prefix == projectFolder && matchesAny(folder.Root, files) {
			return name
		}
	}
	return Classic
}

var presetPatterns memo.Once[string, []string]

// patternsOf returns where a preset looks for pins.
func patternsOf(preset string) []string {
	c, _ := merge([]layer{presetLayer(preset)}) // A test reads them all.
	return c.Rules.Files
}

func matchesAny(fsys fs.FS, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := doublestar.Glob(fsys, pattern, doublestar.WithNoFollow()) // The config has checked the pattern.
		return len(matches) > 0
	})
}

// isWithinRecipes recognises a subfolder of a recipe repository, where a plain
// bump would leave the changelog and the companions behind.
func isWithinRecipes(folder Folder) bool {
	return matchesAny(folder.Files, []string{"*-master.yaml"}) ||
		folder.Prefix != "" && matchesAny(folder.Root, []string{"configs/*-master.yaml", ".github/configs/*-master.yaml", projectFolder + "configs/*-master.yaml"})
}

// hasRecipes counts a broken file with runners too, so that its fault is told.
func hasRecipes(fsys fs.FS, patterns []string) bool {
	for _, pattern := range patterns {
		matches, _ := doublestar.Glob(fsys, pattern, doublestar.WithNoFollow()) // The config has checked the pattern.
		for _, name := range matches {
			data, _ := yaml.ReadBytes(fsys, name)
			if bytes.Contains(data, []byte("runner:")) {
				return true
			}
		}
	}
	_, err := bumper.Load(fsys, bumper.Rules{Files: lists.Where(patterns, func(pattern string) bool { return !strings.Contains(pattern, "**") })})
	return err == nil
}

// relocate finds InferenceX's files when the working folder is on the other side
// of the project folder than a path expects: with --dir, or after the move upstream.
func (c *Config) relocate(fsys fs.FS) {
	across := func(name string) string {
		if rest, within := strings.CutPrefix(name, projectFolder); within {
			return rest
		}
		return projectFolder + name
	}
	if moved := lists.Map(c.Rules.Files, across); !matchesAny(fsys, c.Rules.Files) && matchesAny(fsys, moved) {
		c.Rules.Files = moved
		c.set(Setting{"files", "[" + strings.Join(moved, ", ") + "]", "found in the folder"})
	}
	if log := c.Rules.Changelog; log != "" && !matchesAny(fsys, []string{log}) && matchesAny(fsys, []string{across(log)}) {
		c.Rules.Changelog = across(log)
		c.set(Setting{"changelog", across(log), "found in the folder"})
	}
}

var (
	useCommand   = regexp.MustCompile(`(^|[\s'"^(|` + "`" + `])/use($|[^\w-])`)
	reuseCommand = []byte("/reuse-sweep-run")
)

// useCommandOf returns the comment with which a repository's workflows reuse a sweep.
func useCommandOf(root fs.FS) string {
	command := "/use"
	workflows, _ := fs.Glob(root, ".github/workflows/*") // The pattern is well formed.
	for _, name := range workflows {
		data, _ := fs.ReadFile(root, name) // What cannot be read names no command.
		if bytes.Contains(data, []byte("/use")) && useCommand.Match(data) {
			return "/use"
		}
		if bytes.Contains(data, reuseCommand) {
			command = string(reuseCommand)
		}
	}
	return command
}
