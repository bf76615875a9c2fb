package lint

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
)

// A source has the files of a fixture whose paths begin with a version. A later version inherits what it does not replace.
type source []txtar.File

var versions = []string{"v1.0.0", "v2.0.0"}

func (source) Tags(context.Context, string) ([]string, error)                 { return versions, nil }
func (source) Resolve(_ context.Context, _, revision string) (string, error)  { return revision, nil }
func (source) Contains(context.Context, string, string, string) (bool, error) { return false, nil }

func (s source) Extract(_ context.Context, _, commit string, q engine.Query) ([]byte, error) {
	files := map[string][]byte{}
	for _, file := range s {
		if version, name, _ := strings.Cut(file.Name, "/"); slices.Contains(versions, version) && version <= commit {
			files[name] = file.Data
		}
	}
	for name, data := range files {
		isAsked := slices.ContainsFunc(q.Folders, func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") })
		if !isAsked || !q.Wants(name) {
			delete(files, name)
		} else if q.Digest != nil {
			files[name] = q.Digest(name, data)
		}
	}
	return q.Answer(files), nil
}

// byName is a hub on which org/NAME has the architecture NAME.
type byName struct{}

func (byName) Architectures(_ context.Context, model, _ string) ([]string, error) {
	return []string{path.Base(model)}, nil
}

// A fixture has an engine's source at v1.0.0 and v2.0.0. Above it, each line is a case:
//
//	a script, with \n for a line end | what the move finds | what lint finds on v2.0.0
//
// A finding is "error" or "note" and a part of its message. A script may set GPU, DRIVER, SERVICE and QUERY.
func TestEachRuleOnItsFixtures(t *testing.T) {
	all := slices.Concat(lists.Map(Rules, func(r Rule) string { return r.Name }), lists.Map(comparisons, func(c comparison) string { return c.name }))
	for i, rule := range all {
		names, _ := filepath.Glob(filepath.Join("testdata", rule, "*.txtar"))
		if len(names) == 0 {
			t.Errorf("%s has no fixture", rule)
		}
		for _, name := range names {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(string(archive.Comment)) {
				columns := strings.Split(strings.TrimSpace(line), " | ")
				m := moveOf(archive, strings.TrimSuffix(filepath.Base(name), ".txtar"), columns[0])
				got := []string{"", "nothing"}
				if after := newTrial(t.Context(), &m.Subject, m.To, m.To); i < len(Rules) {
					moved := m.difference(t.Context(), Rules[i], newTrial(t.Context(), &m.Subject, m.From, m.From), newTrial(t.Context(), &m.Subject, m.From, m.To))
					found := after.run(t.Context(), Rules[i])
					linted := lists.Map(found.faults, func(f Fault) Diagnostic { return f.advised(t.Context(), m.To, m.To).inLint(m.To) })
					got = []string{summary(moved.diagnostics, moved.skipped), summary(linted, found.skipped)}
				} else {
					got[0], columns = summary(comparisons[i-len(Rules)].compare(t.Context(), m)), columns[:2]
				}
				for j, want := range columns[1:] {
					if !text.Matches(strings.NewReplacer("[", `\[`, "{", `\{`).Replace(strings.Replace(want, " ", " *", 1))+"*", got[j]) {
						t.Errorf("%s: %s\n got: %s\nwant: %s", name, columns[0], got[j], want)
					}
				}
			}
		}
	}
}

func summary(found []Diagnostic, skipped error) string {
	if len(found) == 0 && skipped != nil {
		return "skipped " + skipped.Error()
	}
	return cmp.Or(strings.Join(lists.Map(found, func(d Diagnostic) string {
		return map[bool]string{true: "error ", false: "note "}[d.Severity.HoldsPin()] + d.Message
	}), " + "), "nothing")
}

func moveOf(archive *txtar.Archive, engineName, script string) Move {
	files := tree.New(fstest.MapFS{"a.sh": {Data: []byte(strings.ReplaceAll(script, `\n`, "\n"))}}, func(image string) string { return map[string]string{"img": engineName}[image] })
	file, _ := files.Read("a.sh")
	home, _ := lists.Find(engine.Tracked(), func(p *engine.Product) bool { return p.Engine == engineName })
	library := engine.NewLibrary(source(archive.Files), nil)
	setting := func(name string) string {
		return append(regexp.MustCompile(name+`=(\S+)`).FindStringSubmatch(script), "", "")[1]
	}
	runs := shell.NewReader(files).Host(file, launch.OfFile(file), nil).Runs
	m := Move{From: library.Version(home, tag.Parse(versions[0])), To: library.Version(home, tag.Parse(versions[1]+setting("VARIANT"))), Subject: Subject{
		Key: "a", Launches: runs[len(runs)-1].Launches, Sites: []site.Site{{File: file, Line: 99}},
		Scripts:  func(string) []*site.File { return []*site.File{file} },
		Hardware: Hardware{GPU: setting("GPU"), Driver: setting("DRIVER")}, Models: byName{},
	}}
	if name := setting("SERVICE"); name != "" {
		m.Launches[0].Machine.Services = []launch.Setting{{Value: name}}
	}
	if metric := setting("QUERY"); metric != "" {
		m.Queries = []site.Site{file.At(0, metric)}
	}
	return m
}

func TestSearchFindsTheFirstThatHasIt(t *testing.T) {
	all := make([]engine.Version, 40)
	for i := range all {
		all[i].Tag.Name = fmt.Sprintf("%02d", i)
	}
	for first := range 41 {
		looks := 0
		got := search(all, func(v engine.Version) bool {
			looks++
			return v.Tag.Name >= fmt.Sprintf("%02d", first)
		})
		if want := map[bool]int{true: first, false: -1}[first < 40]; got != want || looks > 11 {
			t.Errorf("got %d after %d looks, want %d", got, looks, want)
		}
	}
}

func TestAVersionThatIsOnlyLikelyHoldsNoPin(t *testing.T) {
	const flags = "/vllm/engine/arg_utils.py"
	m := moveOf(&txtar.Archive{Files: []txtar.File{
		{Name: "v1.0.0" + flags, Data: []byte("p.add_argument('--model')\n")},
		{Name: "v1.0.0/vllm/entrypoints/cli_args.py", Data: []byte("pass\n")},
		{Name: "v2.0.0" + flags, Data: []byte("p.add_argument('--model')\np.add_argument('--new')\n")},
	}}, "vllm", "vllm serve m --new 1")
	m.From, m.To = m.To, m.From
	if _, holds := FirstHold(Foretell(t.Context(), m).Diagnostics); !holds {
		t.Error("an exact version does not hold it")
	}
	m.From.Tag = tag.Parse("latest")
	m.From = m.From.OrNewest(t.Context())
	if found := Foretell(t.Context(), m).Diagnostics; len(found) == 0 || HoldPull(found) {
		t.Errorf("latest gives %v", found)
	}
}
