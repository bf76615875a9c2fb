package repo_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

var update = flag.Bool("update", false, "write what is found into the fixtures")

// pinsOf returns those of some files, with their launches.
func pinsOf(t *testing.T, files fstest.MapFS, listed ...string) []*repo.Pin {
	t.Helper()
	products := engine.Tracked()
	scanner := repo.NewScanner(files, site.Selection{Files: []string{"**"}}, products)
	paths, _ := scanner.Paths()
	pins, err := scanner.Pins(paths)
	if err != nil {
		t.Fatal(err)
	}
	finder := repo.NewFinder(files, func(image string) string { return products.EngineOf(tag.ParseReference(image)) })
	for _, p := range pins {
		finder.Attach(p, listed)
	}
	finder.Cast(pins)
	return append(pins, repo.Loose(finder, repo.Search{Pins: pins, Everywhere: true})...)
}

// describe marks what is conditional with ?, what another program gets too with &, and what cannot be edited with !.
func describe(l *launch.Launch) (lines []string) {
	mark := func(sign string, applies bool) string { return map[bool]string{true: sign}[applies] }
	lines = append(lines, strings.Join(strings.Fields(l.Engine+mark("(wrapped)", l.Wrapped)+" "+l.Name+mark(" model="+l.Model.Value, l.Model.Value != "")+mark(" gpu="+l.GPU.Value, l.GPU.Value != "")), " "))
	var machine []string
	for _, service := range l.Machine.Services {
		machine = append(machine, "service="+service.Value)
	}
	for _, program := range l.Programs {
		machine = append(machine, "runs="+program.Words[0])
	}
	lines[0] = strings.Join(slices.Concat(strings.Fields(lines[0]+mark(" netted", l.IsNetted)+mark(" entry="+string(l.Entry), l.Entry != "")+
		mark(fmt.Sprint(" gpus=", l.Machine.GPUs), l.Machine.GPUs > 0)+mark(" small-shm", l.Machine.HasDefaultMemory)), machine), " ")
	for _, f := range l.Flags {
		lines = append(lines, fmt.Sprint("  ", f.Name, mark("="+strings.Join(f.Values, "|"), len(f.Values) > 0), " ", f.Place(), mark(" ?", f.Conditional), mark(" &", f.Shared), mark(" !", !f.IsWord())))
	}
	for _, v := range l.Variables {
		lines = append(lines, fmt.Sprint("  ", v.Name, "=", v.Value, " ", v.Place(), mark(" ?", v.Conditional)))
	}
	for _, g := range l.Gaps {
		lines = append(lines, fmt.Sprint("  gap ", g.Site.Place(), ": ", text.Bare(g.Why.Phrase)))
	}
	return lists.Where(lines, func(line string) bool { return line != "" })
}

// TestFixtures tests those of every reader. Each is a repository, and above its files the launches of each of its pins.
func TestFixtures(t *testing.T) {
	own, _ := filepath.Glob("testdata/*.txtar")
	names, _ := filepath.Glob("*/testdata/*.txtar")
	names = append(names, own...)
	if len(names) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			for _, ending := range []string{"\n", "\r\n"} {
				files := fstest.MapFS{}
				for _, file := range archive.Files {
					files[file.Name] = &fstest.MapFile{Data: bytes.ReplaceAll(file.Data, []byte("\n"), []byte(ending))}
				}
				var listed []string
				if patterns := files["launches"]; patterns != nil {
					listed = strings.Fields(string(patterns.Data))
				}
				var got strings.Builder
				for _, p := range pinsOf(t, files, listed...) {
					fmt.Fprintln(&got, p.Key, "at", p.Place().Line, p.Image, launch.CoverageOf(p.Launches()))
					for _, line := range slices.Concat(lists.Map(p.Launches(), describe)...) {
						fmt.Fprintln(&got, " ", strings.ReplaceAll(line, launch.Unknown, "…"))
					}
				}
				if *update && ending == "\n" {
					archive.Comment = []byte(got.String())
					_ = os.WriteFile(name, txtar.Format(archive), 0o600)
				}
				if diff := cmp.Diff(string(archive.Comment), got.String()); diff != "" || got.Len() == 0 {
					t.Errorf("with the line ending %q, -want +got:\n%s", ending, diff)
				}
			}
		})
	}
}
