package makers

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/shell"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
)

// A chooser makes the random choices of one case. Each flag that it gives is new.
type chooser struct {
	*rand.Rand
	flags int
}

func (c *chooser) flag() string {
	c.flags++
	return fmt.Sprintf("--f%d=%d", c.flags, c.flags)
}

// one picks a text, and puts a new flag in place of each FLAG.
func (c *chooser) one(options ...string) string {
	picked := options[c.IntN(len(options))]
	for strings.Contains(picked, "FLAG") {
		picked = strings.Replace(picked, "FLAG", c.flag(), 1)
	}
	return picked
}

func (c *chooser) some(most int, options ...string) (all string) {
	for range c.IntN(most + 1) {
		all += c.one(options...)
	}
	return all
}

type files map[string]string

func (f files) reader() *shell.Reader {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return shell.NewReader(tree.New(fsys, func(string) string { return "vllm" }))
}

func read(t *testing.T, r *shell.Reader, name string) *site.File {
	t.Helper()
	file, err := r.Read(name)
	must(t, err)
	return file
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// started is how a container starts, in a form that both sides can give.
func started(image string, words, env []string) string {
	flags := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.HasPrefix(word, "--") })
	variables := map[string]string{}
	for _, assignment := range env {
		if name, value, _ := strings.Cut(assignment, "="); launch.IsEngines(name) {
			variables[name] = value
		}
	}
	return fmt.Sprintf("%s %q %q", image, flags, variables)
}

func ours(run launch.Run) string {
	var words, env []string
	l := run.Launches[0]
	for _, flag := range l.Flags {
		words = append(words, strings.Join(append([]string{flag.Name}, flag.Values...), "="))
	}
	for _, variable := range l.Variables {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return started(run.Image.Value, words, env)
}

// compare runs seeded cases, each of which returns its files and what the two sides make of them.
func compare(t *testing.T, cases int, try func(*chooser) (f files, theirs, ours string)) {
	t.Parallel()
	withFlags := 0
	for seed := range uint64(cases) {
		f, theirs, ours := try(&chooser{Rand: rand.New(rand.NewPCG(seed, 1))})
		if theirs != ours {
			t.Fatalf("seed %d:\ntheirs %s\nours   %s\n%s", seed, theirs, ours, f)
		}
		if strings.Contains(theirs, "--f") {
			withFlags++
		}
	}
	if withFlags < cases/2 {
		t.Errorf("only %d of %d cases have a flag", withFlags, cases)
	}
}
