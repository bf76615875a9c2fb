// Package sandboxtest sets sandboxes up for tests, and finds the reference data
// that may lie beside the repository.
package sandboxtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/registry"
)

// Today is when every test starts, and the date of the reference data's tags.
var Today = time.Date(2026, 9, 6, 12, 0, 0, 0, time.UTC)

// New starts a sandbox whose registry has the images of [sandbox.Registry.Load].
func New(t testing.TB, images string) *sandbox.Sandbox {
	t.Helper()
	box, err := sandbox.New(Today)
	Must(t, err)
	t.Cleanup(box.Close)
	Must(t, box.Registry.Load(images, Today))
	return box
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Options point a registry client at the sandbox.
func Options(box *sandbox.Sandbox) registry.Options {
	return registry.Options{HubURL: box.URL(sandbox.HubAPI), RegistryURL: box.URL(sandbox.RegistryAPI), Clock: box.Clock}
}

// Client makes a fresh registry client, which remembers nothing.
func Client(t testing.TB, options registry.Options) *registry.Client {
	t.Helper()
	client, err := registry.New(options)
	Must(t, err)
	return client
}

// Count counts the requests whose "service METHOD /path" holds all the parts.
func Count(requests []sandbox.Request, parts ...string) (n int) {
	for _, r := range requests {
		line, matches := string(r.Service)+" "+r.Method+" "+r.Path, true
		for _, part := range parts {
			matches = matches && strings.Contains(line, part)
		}
		if matches {
			n++
		}
	}
	return n
}

// Root is the module's folder.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

func referencePath(name string) (string, bool) {
	path := filepath.Join(Root(), "..", "shared", name)
	_, err := os.Stat(path)
	return path, !errors.Is(err, os.ErrNotExist)
}

// Reference returns the path of a file of the reference data, or skips the test.
func Reference(t testing.TB, name string) string {
	t.Helper()
	path, present := referencePath(name)
	if !present {
		t.Skipf("skipped: the reference data %s is absent", path)
	}
	return path
}

// Rows reads a table of the reference data, without its header.
func Rows(t testing.TB, name string) (rows [][]string) {
	t.Helper()
	data, err := os.ReadFile(Reference(t, name))
	Must(t, err)
	for line := range strings.Lines(string(data)) {
		rows = append(rows, strings.Split(strings.TrimRight(line, "\r\n"), "\t"))
	}
	return rows[1:]
}

// PushReferenceTags fills a registry with those live tags of the reference data that pass.
func PushReferenceTags(t testing.TB, box *sandbox.Sandbox, passes func(repository, tag string) bool) {
	t.Helper()
	for _, row := range Rows(t, "tags.tsv") {
		pushed, err := time.Parse(time.DateOnly, row[2])
		Must(t, err)
		if row[5] == "live" && (passes == nil || passes(row[0], row[1])) {
			box.Registry.Push(row[0], row[1], pushed, strings.Split(row[3], ",")...)
		}
	}
}

// Numbered repeats a format, with the numbers from 0.
func Numbered(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}
