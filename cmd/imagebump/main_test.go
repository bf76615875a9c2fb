package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	// A developer's own settings must not reach the tests.
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "DOCKER_CONFIG": filepath.Join(os.TempDir(), "no-docker-config")} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	debug.SetGCPercent(400) // As the program does.
	testscript.Main(m, map[string]func(){"imagebump": func() {
		e := processEnv()
		now, _ := time.Parse(time.RFC3339, os.Getenv("TEST_NOW")) // Most tests leave it unset.
		e.clock = sandbox.NewClock(cmp.Or(now, sandboxtest.Today))
		os.Exit(process(context.Background(), e))
	}})
}

var long = flag.Bool("long", false, "also run the simulations, and the tests that repeat a run many times")

// slow marks a parallel test that runs only with -long.
func slow(t *testing.T) {
	if !*long {
		t.Skip("skipped: it runs with -long")
	}
	t.Parallel()
}

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

// TestScripts runs testdata/script. In each, images.txt fills the registry, and
// the folder repo becomes the origin, of which the script starts in a clone.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(sandboxtest.Root(), "testdata", "script"),
		RequireExplicitExec: true,
		UpdateScripts:       *update,
		Setup:               setUpScript,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "pulls": pulls, "pull": pull},
	})
}

func setUpScript(e *testscript.Env) error {
	t := e.T().(testing.TB)
	images, _ := os.ReadFile(filepath.Join(e.WorkDir, "images.txt")) // Some scripts need none.
	box := sandboxtest.New(t, string(images))
	if files, err := sandbox.ReadFiles(os.DirFS(filepath.Join(e.WorkDir, "repo"))); err == nil {
		sandboxtest.Host(t, box, files)
		e.Cd = filepath.Join(e.WorkDir, "checkout")
		box.GitHub.Git("clone", "--quiet", box.GitHub.Path(), e.Cd)
	}
	for name, value := range box.Env() {
		e.Setenv(name, value)
	}
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		e.Setenv(role+"NAME", "Maintainer")
		e.Setenv(role+"EMAIL", "maintainer@example.invalid")
	}
	e.Values["github"] = box.GitHub
	return nil
}

// exits CODE COMMAND… is exec with an exact exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}

// pulls N wants that many pull requests.
func pulls(ts *testscript.TestScript, _ bool, args []string) {
	if got := len(ts.Value("github").(*sandbox.GitHub).Pulls()); strconv.Itoa(got) != args[0] {
		ts.Fatalf("%d pull requests, want %s", got, args[0])
	}
}

// pull N prints the nth pull request with its diff.
func pull(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[0])
	ts.Check(err)
	github := ts.Value("github").(*sandbox.GitHub)
	p := github.Pulls()[n-1]
	fmt.Fprintf(ts.Stdout(), "title: %s\nbranch: %s\nlabels: %s\n%s%s", p.Title, p.Branch, p.Labels, p.Body, github.Diff(p.Number, "--unified=0"))
}
