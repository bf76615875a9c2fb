package repo_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/text"
)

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
			gaps := launch.Gaps(pinsOf(t, fsys)[0].Launches())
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
	names, _ := filepath.Glob("*/testdata/*.txtar")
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
		for _, p := range pinsOf(t, files) {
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
