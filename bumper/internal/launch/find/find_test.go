package find_test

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

	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/launch/find"
	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/scan"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/text"
)

var update = flag.Bool("update", false, "write what is found into the fixtures")

// launchesIn returns those of each pin of some files.
func launchesIn(t *testing.T, files fstest.MapFS, listed ...string) (pins []*pin.Pin) {
	t.Helper()
	products := product.Tracked()
	scanner := scan.New(files, site.Selection{Files: []string{"**"}}, products)
	paths, _ := scanner.Paths()
	pins, err := scanner.Pins(paths)
	if err != nil {
		t.Fatal(err)
	}
	finder := find.New(files, func(image string) string { return products.EngineOf(tag.ParseReference(image)) })
	for _, p := range pins {
		p.Launches = finder.Later(find.Pin{Image: p.Image.String(), Sites: p.Sites, Listed: listed})
	}
	return pins
}

// describe marks what is conditional with ?, what another program gets too with &, and what cannot be edited with !.
func describe(l *launch.Launch) (lines []string) {
	mark := func(sign string, applies bool) string { return map[bool]string{true: sign}[applies] }
	lines = append(lines, strings.Join(strings.Fields(l.Engine+mark("(wrapped)", l.Wrapped)+" "+l.Name+mark(" model="+l.Model.Value, l.Model.Value != "")+mark(" gpu="+l.GPU.Value, l.GPU.Value != "")), " "))
	for _, f := range l.Flags {
		lines = append(lines, fmt.Sprint("  ", f.Name, mark("="+strings.Join(f.Values, "|"), len(f.Values) > 0), " ", f.Place(), mark(" ?", f.Conditional), mark(" &", f.Shared), mark(" !", !f.IsWord())))
	}
	for _, v := range l.Variables {
		lines = append(lines, fmt.Sprint("  ", v.Name, "=", v.Value, " ", v.Place(), mark(" ?", v.Conditional)))
	}
	for _, g := range l.Gaps {
		why, _, _ := strings.Cut(text.Bare(g.Why), "; ")
		lines = append(lines, fmt.Sprint("  gap ", g.Site.Place(), ": ", why))
	}
	return lists.Where(lines, func(line string) bool { return line != "" })
}

// Each fixture is a repository, and above its files the launches of each of its pins.
func TestFixtures(t *testing.T) {
	names, _ := filepath.Glob("testdata/*.txtar")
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
				for _, p := range launchesIn(t, files, listed...) {
					fmt.Fprintln(&got, p.Place(), launch.CoverageOf(p.Launches()))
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

func TestWhatWouldCostTooMuchIsAGap(t *testing.T) {
	const image = "vllm/vllm-openai:v1.0.0"
	chart := func(template string) map[string]string {
		return map[string]string{"Chart.yaml": "name: c", "values.yaml": "image: " + image, "templates/pod.yaml": template}
	}
	diamonds := map[string]string{"0/kustomization.yaml": "resources: [../1]\nimages: [{name: vllm/vllm-openai, newTag: v1.0.0}]"}
	for i := 1; i < 40; i++ {
		diamonds[fmt.Sprint(i, "/kustomization.yaml")] = fmt.Sprintf("resources: [../%d, ../%[1]d]", i+1)
	}
	for name, files := range map[string]map[string]string{
		"many flags":           {"a.sh": "docker run " + image + strings.Repeat(" --a", 20_001)},
		"deep substitutions":   {"a.sh": "docker run " + image + " " + strings.Repeat("$(", 20_001)},
		"functions that fork":  {"a.sh": "f0() { :; }\n" + chain(30, "f%d() { f%[2]d; f%[2]d; }\n") + "f30\ndocker run " + image},
		"bases that fork":      diamonds,
		"an idle loop":         chart("{{ range 1000000000 }}{{ end }}"),
		"a long list":          chart("{{ until 1000000000 }}"),
		"a template in itself": chart(`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`),
		"a dict in itself":     chart(`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`),
		"a text that doubles":  chart(`{{ $a := "a" }}{{ range 64 }}{{ $a = printf "%s%s" $a $a }}{{ end }}`),
		"a large file":         {"a.sh": "docker run -v $PWD:/c " + image + " --config /c/c.yaml", "c.yaml": strings.Repeat("#", 2<<20+1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fsys := fstest.MapFS{}
			for path, content := range files {
				fsys[path] = &fstest.MapFile{Data: []byte(content)}
			}
			gaps := launch.Gaps(launchesIn(t, fsys)[0].Launches())
			if !slices.ContainsFunc(gaps, func(g launch.Gap) bool { return g.Why == text.TooMuch }) {
				t.Errorf("the gaps are %v", lists.Map(gaps, func(g launch.Gap) string { return g.Why.EN }))
			}
		})
	}
}

func chain(length int, format string) (all string) {
	for i := range length {
		all += fmt.Sprintf(format, i+1, i)
	}
	return all
}

// FuzzFixtures changes one file of a fixture. Whatever it has, each pin gets a launch, and each site is true.
func FuzzFixtures(f *testing.F) {
	var archives []*txtar.Archive
	names, _ := filepath.Glob("testdata/*.txtar")
	for i, name := range names {
		archive, _ := txtar.ParseFile(name)
		archives = append(archives, archive)
		for j, file := range archive.Files {
			f.Add(uint(i), uint(j), file.Data[:len(file.Data)*2/3])
		}
	}
	f.Fuzz(func(t *testing.T, i, j uint, data []byte) {
		archive, files := archives[i%uint(len(archives))], fstest.MapFS{}
		for _, file := range archive.Files {
			files[file.Name] = &fstest.MapFile{Data: file.Data}
		}
		files[archive.Files[j%uint(len(archive.Files))].Name].Data = data
		for _, p := range launchesIn(t, files) {
			if len(p.Launches()) == 0 {
				t.Fatalf("%s has no launch", p.Key)
			}
			for _, l := range p.Launches() {
				for _, flag := range l.Flags {
					if flag.File == nil || flag.Editable() && !bytes.HasPrefix(flag.File.Data[flag.Offset:], []byte(flag.Text)) {
						t.Errorf("%s is not at its site", flag.Name)
					}
				}
			}
		}
	})
}
