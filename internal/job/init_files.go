package job

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/config"
)

var (
	//go:embed templates/schedule.yml
	scheduleWorkflow string
	//go:embed templates/check.yml
	checkWorkflow string
)

// pinned matches a place of the action that cannot change under its users.
var pinned = regexp.MustCompile(`@[0-9a-f]{40}$|^\./`)

// actionPlaceholder stands for the action's home in the templates.
const actionPlaceholder = "REPLACE-WITH-OWNER/imagebump@main"

// A setup is all that init knows when it writes.
type setup struct {
	Init

	Folder    string        // Where the pins are, if not at the root.
	Include   []string      // Opt-in kinds.
	Preset    config.Config // What applies without a config.
	Images    []string      // Entries for the untracked ones that run an engine.
	Priority  []string      // Filters.
	Published string        // The URL of a results API.
	Found     string        // What the repository pins, in words.

	// Each of these takes a further permission.
	PinsInWorkflows, TeamReviewers, Retries bool
}

var actionHome = regexp.MustCompile(`^([\w.-]+/[\w./-]+@[\w./-]+|\./[\w./-]*)$`)

// writeSetup returns a line for each file, which says what became of it.
func writeSetup(dir string, o setup) (lines []string, err error) {
	if o.Action != "" && !actionHome.MatchString(o.Action) {
		return nil, fmt.Errorf("%q is no place for an action; write --action as owner/repo@ref", o.Action)
	}
	root, err := os.OpenRoot(dir) // No link can lead a write elsewhere.
	if err != nil {
		return nil, fmt.Errorf("%w; give the root of the repository with --dir", err)
	}
	defer root.Close()
	for _, file := range o.files(root.FS()) {
		line, err := o.write(root, file)
		if err != nil {
			return lines, fmt.Errorf("writing %s: %w; mend that and run init again", file.Path, err)
		}
		lines = append(lines, line)
	}
	return lines, nil
}

func (o setup) files(root fs.FS) []config.File {
	existing, _ := config.Find(root) // One that cannot be read is kept like any other.
	return []config.File{
		{Path: cmp.Or(existing.Path, config.Path), Data: configFile(o)},
		{Path: ".github/imagebump.schema.json", Data: config.Schema()},
		{Path: ".github/workflows/imagebump.yml", Data: o.workflow(scheduleWorkflow)},
		{Path: ".github/workflows/imagebump-check.yml", Data: o.workflow(checkWorkflow)},
	}
}

// workflow fills a template in. Each ends in the inputs of the action.
func (o setup) workflow(template string) []byte {
	if o.Action != "" {
		template = regexp.MustCompile(actionPlaceholder+`.*`).ReplaceAllLiteralString(template, o.Action)
	}
	if !o.Retries {
		template = regexp.MustCompile(`permission-actions: write.*`).ReplaceAllLiteralString(template, "permission-actions: read # For the logs of failed jobs.")
	}
	if o.PinsInWorkflows {
		template = strings.Replace(template, "# permission-workflows", "permission-workflows", 1)
	}
	if o.TeamReviewers {
		template = strings.Replace(template, "# permission-members", "permission-members", 1)
	}
	if o.Folder != "" {
		template += fmt.Sprintf("          dir: %q\n", o.Folder)
	}
	return []byte(template)
}

func (o setup) write(root *os.Root, file config.File) (string, error) {
	path, data := file.Path, file.Data
	switch old, err := root.ReadFile(path); {
	case err == nil && bytes.Equal(old, data):
		return "kept   " + path + " (it is up to date)", nil
	case err == nil && !o.Force:
		return "kept   " + path + " (it exists; --force overwrites it)", nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	return "wrote  " + path, root.WriteFile(path, data, 0o644)
}

// nextSteps says what a person still has to do.
func nextSteps(o setup) string {
	write, read := "contents, pull requests and issues", "actions, checks and commit statuses"
	if o.Retries {
		write, read = "contents, pull requests, issues and actions", "checks and commit statuses"
	}
	if o.PinsInWorkflows {
		write = "workflows, " + write
	}
	if o.TeamReviewers {
		read = "members, " + read
	}
	steps := []string{
		"Create a GitHub App and install it on the repository. Give it write access to " + write + ", and read access to " + read + ". " +
			"What the workflow's own token does starts no other workflow.",
		"Store the App's ID in the Actions variable IMAGEBUMP_APP_ID, and its private key in the secret IMAGEBUMP_APP_KEY.",
		"See what would open with: imagebump report",
		"Commit the files, then start the workflow \"imagebump\" by hand as a dry run.",
		"Before the first real run, prove the setup with a token in GITHUB_TOKEN: imagebump doctor",
		"When a dry run shows what you want, set the Actions variable IMAGEBUMP_LIVE to true. Until then the schedule only makes dry runs.",
	}
	if o.Action == "" {
		steps = append([]string{"In both workflows, replace " + actionPlaceholder + " with your copy of imagebump, pinned to a commit: owner/repo@<40 hex digits>."}, steps...)
	} else if !pinned.MatchString(o.Action) {
		steps = append([]string{"In both workflows, pin " + o.Action + " to the full hash of a commit that you trust. A tag or a branch can be moved, and zizmor refuses one."}, steps...)
	}
	out := "Left to do:\n"
	for i, step := range steps {
		out += fmt.Sprintf("  %d. %s\n", i+1, strings.ReplaceAll(wrapped(step), "\n", "\n     "))
	}
	return out
}

// wrapped breaks a step so that it fits 80 columns behind its number. Unlike
// ansi.Wordwrap it breaks at no hyphen, so that names can be copied whole.
func wrapped(step string) string {
	const width = 74
	var lines []string
	for word := range strings.FieldsSeq(step) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
