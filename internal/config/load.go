package config

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/yaml"
)

// Path is where a repository keeps its config.
const Path = ".github/imagebump.yaml"

// A File is a config as it is stored. The zero File stands for none.
type File struct {
	Path string // For messages.
	Data []byte
}

// Find returns the config of a folder.
func Find(fsys fs.FS) (File, error) {
	for _, path := range spellings {
		if data, err := yaml.ReadBytes(fsys, path); !errors.Is(err, fs.ErrNotExist) {
			return File{path, data}, err
		}
	}
	return File{}, nil
}

// Find returns the configs that apply: the repository's, and then the subfolder's own.
func (f Folder) Find() (files []File, err error) {
	for _, prefix := range lists.Add([]string{""}, f.Prefix) {
		for _, path := range spellings {
			data, err := yaml.ReadBytes(f.Root, prefix+path)
			if errors.Is(err, fs.ErrNotExist) && f.LeftOut != nil {
				data, err = f.LeftOut(prefix + path)
			}
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if err != nil {
				return nil, err
			}
			files = append(files, File{prefix + path, data})
			break
		}
	}
	return files, nil
}

// spellings has .yml too, lest that be silently ignored.
var spellings = []string{Path, strings.TrimSuffix(Path, "yaml") + "yml"}

// A layer is a config file, and what `imagebump config` calls it.
type layer struct {
	file *yaml.File
	name string // Empty for a user's, which is named with its lines.
}

// Load lays the last of the files over its preset. Of the others only the holds
// count, since a hold must never be lost by working in a subfolder.
func Load(folder Folder, files ...File) (Config, error) {
	var own []layer
	var stated Config
	var holds []bumper.Hold
	for _, file := range files {
		parsed, err := yaml.Parse(file.Path, file.Data)
		if err != nil {
			return Config{}, err
		}
		own, holds = []layer{{file: parsed}}, append(holds, stated.Rules.Holds...)
		if stated, err = merge(own); err != nil {
			return Config{}, err
		}
	}
	preset := stated.Preset
	if preset == "" {
		preset = choosePreset(folder, stated.Rules.Files)
	}
	c, err := merge(append(presetLayers(preset), own...))
	if stated.Preset == "" {
		c.Preset, c.Settings = preset, slices.Insert(c.Settings, 0, Setting{"preset", preset, "chosen by the files"})
	}
	if preset == InferenceX {
		c.relocate(folder.Files)
	}
	if c.Policy.UseCommand == "auto" {
		c.Policy.UseCommand = useCommandOf(folder.Root)
	}
	c.Rules.Holds = append(holds, c.Rules.Holds...)
	return c, err
}

// merge reads each layer over those before it.
func merge(layers []layer) (c Config, err error) {
	for _, l := range layers {
		d := &decoder{file: l.file}
		for i, document := range l.file.Documents {
			v := value{decoder: d, node: document, line: document.Line}
			if i > 0 {
				v.fail("the config has a second YAML document; join the two")
			}
			c.read(v)
			if d.err != nil {
				return Config{}, d.err
			}
			c.record(l, document, "")
		}
	}
	c.Policy.NightlyInterval = c.Rules.NightlyInterval
	c.Policy.Voice = text.Voice{Languages: c.Rules.Languages, Folded: c.Rules.Style != text.Classic, Checks: c.Rules.Plain && c.Policy.SweepLabel == ""}
	return c, nil
}
