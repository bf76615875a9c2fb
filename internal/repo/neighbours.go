package repo

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// A tag can be set in one file and used in another: by Compose's .env, by Terraform's variables, and by an
// Ansible role's defaults. The pin then belongs to the file that sets it, so that one file still tells whether it has moved.

func isCompose(name string) bool {
	return strings.Contains(path.Base(name), "compose") && formatOf(name).pins == asYAML
}

func isTerraform(name string) bool { return path.Ext(name) == ".tf" }

func isLoadedVars(name string) bool {
	return path.Base(name) == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

func isRoleDefaults(name string) bool {
	return slices.Contains([]string{"defaults", "vars"}, path.Base(path.Dir(name))) && strings.HasPrefix(path.Base(name), "main.y")
}

// setsForOthers goes by a file's name.
func setsForOthers(name string) bool {
	return path.Base(name) == ".env" || isTerraform(name) || path.Ext(name) == ".tfvars" || isRoleDefaults(name)
}

// usersOf returns the files that may use the variables of one.
func (s *Scanner) usersOf(name string) []string {
	folder := path.Dir(name)
	switch {
	case !setsForOthers(name):
		return nil
	case isRoleDefaults(name):
		role := path.Dir(folder)
		return slices.Concat(s.filesIn()[path.Join(role, "tasks")], s.filesIn()[path.Join(role, "templates")])
	case path.Base(name) == ".env":
		return lists.Where(s.filesIn()[folder], isCompose)
	}
	return lists.Where(s.filesIn()[folder], func(other string) bool { return isTerraform(other) && other != name })
}

// usedByOthers finds the images of other files whose tag is one of a file's variables.
func (s *Scanner) usedByOthers(file *site.File, own func() variables) (found []finding) {
	for _, user := range s.usersOf(file.Path) {
		for _, f := range s.passageOf(user).references(s.Products, own) {
			if !slices.ContainsFunc(f.sites, func(at site.Site) bool { return at.File != file }) {
				f.lines = nil // They are the other file's.
				found = append(found, f)
			}
		}
	}
	return found
}

// overridden takes a file's variables, and hides those that a stronger file sets.
func (s *Scanner) overridden(name string, own variables) variables {
	var stronger []string
	switch {
	case isCompose(name):
		stronger = lists.Where(s.filesIn()[path.Dir(name)], func(other string) bool { return path.Base(other) == ".env" })
	case isTerraform(name):
		stronger = lists.Where(s.filesIn()[path.Dir(name)], isLoadedVars)
	}
	for _, other := range stronger {
		for key, values := range s.passageOf(other).variablesOf(other, formatOf(other).pins) {
			if values[0].Text != "" {
				own[key] = []site.Site{elsewhere}
			}
		}
	}
	return own
}

// passageOf returns an empty one for a file that cannot be read.
func (s *Scanner) passageOf(name string) passage {
	var buffer bytes.Buffer
	if !s.read(name, &buffer) || !s.isReal(name) {
		buffer.Reset()
	}
	return textOf(&site.File{Path: name, Data: buffer.Bytes()}, formatOf(name).pins)
}

func (s *Scanner) listFolders() map[string][]string {
	paths, _ := s.Paths() // What cannot be listed has no neighbours.
	folders := map[string][]string{}
	for _, name := range paths {
		folders[path.Dir(name)] = append(folders[path.Dir(name)], name)
	}
	return folders
}
