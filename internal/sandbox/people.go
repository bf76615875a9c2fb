package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// What people do in the repository, and what they see there.

// Pulls returns copies of the pull requests, oldest first.
func (g *GitHub) Pulls() []Issue { return g.copies(true) }

// Issues returns copies of the open issues that are no pull requests.
func (g *GitHub) Issues() []Issue {
	return slices.DeleteFunc(g.copies(false), func(i Issue) bool { return !i.Open })
}

func (g *GitHub) copies(pulls bool) (all []Issue) {
	defer g.as(Person)()
	for _, issue := range g.issues {
		if copied := *issue; (issue.Branch != "") == pulls {
			copied.Runs = slices.Clone(issue.Runs)
			all = append(all, copied)
		}
	}
	return all
}

// Git runs a command that reads the bare repository.
func (g *GitHub) Git(args ...string) string {
	g.as(Bot)()                         // Pull requests follow the last push first.
	out, err := g.repo.git("", args...) // Without the lock, since it may clone from this very server.
	defer g.as(Bot)()
	g.note(err)
	return out
}

// Refs spells the commit of each ref. It starts no process.
func (g *GitHub) Refs() string {
	defer g.as(Bot)()
	refs, err := ReadFiles(os.DirFS(filepath.Join(g.repo.dir, "refs")))
	g.note(err)
	return fmt.Sprint(refs)
}

// Read returns a file of a branch or a commit.
func (g *GitHub) Read(revision, path string) string {
	return g.Git("cat-file", "blob", revision+":"+path)
}

// Diff returns what a pull request changes.
func (g *GitHub) Diff(number int, flags ...string) string {
	return g.Git(append(append([]string{"diff"}, flags...), fmt.Sprintf("%s...refs/pull/%d/head", Main, number))...)
}

// Commit commits files to a branch, which starts at Main if it is new.
func (g *GitHub) Commit(branch, message string, files Files) string {
	defer g.as(Person)()
	return g.commit("heads/"+branch, message, files)
}

func (g *GitHub) commit(ref, message string, files Files) string {
	hash, err := g.repo.commit(ref, cmp.Or(g.repo.ref(ref), g.repo.ref("heads/"+Main)), message, g.clock.Now(), files)
	g.note(err)
	return hash
}

// Amend changes a branch's last commit, and keeps its message.
func (g *GitHub) Amend(branch string, files Files) string {
	message, parent := g.Git("log", "-1", "--format=%B", branch), g.Git("rev-parse", branch+"^")
	defer g.as(Person)()
	hash, err := g.repo.commit("heads/"+branch, strings.TrimSpace(parent), message, g.clock.Now(), files)
	g.note(err)
	return hash
}

// Propose opens a pull request from a fork. Without files it has no commit,
// which is enough to fill a list.
func (g *GitHub) Propose(branch, body string, files Files) int {
	defer g.as(Person)()
	head := g.repo.ref("heads/" + Main)
	if len(files) > 0 {
		head = g.commit(fmt.Sprintf("pull/%d/head", len(g.issues)+1), "Change some files", files)
	}
	return g.add(Issue{Title: "A contribution", Body: body, Author: "contributor", Branch: branch, Head: head, Fork: true}).Number
}

// Decline closes a pull request, and leaves its branch.
func (g *GitHub) Decline(number int) {
	defer g.as(Person)()
	g.close(g.issues[number-1], Person)
}

// Expire closes a pull request as a stale bot does.
func (g *GitHub) Expire(number int) {
	defer g.as(Person)()
	g.close(g.issues[number-1], Stale)
}

// Reopen restores a pull request and its branch.
func (g *GitHub) Reopen(number int) {
	defer g.as(Person)()
	p := g.issues[number-1]
	p.Open, p.ClosedBy = true, ""
	p.Events = append(p.Events, Event{Kind: "reopened", Actor: Person, At: g.clock.Now()})
	g.note(g.repo.setRef("heads/"+p.Branch, p.Head))
}

// Merge squashes a pull request as the maintainers' script does, and leaves its
// branch. It reports false on a conflict that the script cannot resolve.
func (g *GitHub) Merge(number int) bool {
	defer g.as(Person)()
	p := g.issues[number-1]
	fork, err := g.repo.forkOf(g.repo.ref("heads/"+Main), p.Head)
	g.note(err)
	m := g.mergeOf(p, fork)
	if !m.stuck {
		g.commit("heads/"+Main, p.Title, m.files)
		g.close(p, Person)
		p.Merged = true
	}
	return !m.stuck
}

// SetLabels replaces a pull request's labels.
func (g *GitHub) SetLabels(number int, labels ...string) {
	defer g.as(Person)()
	g.setLabels(g.issues[number-1], Person, labels)
}

// Comment comments as somebody who is no collaborator.
func (g *GitHub) Comment(number int, body string) {
	defer g.as(Person)()
	g.comments++
	g.issues[number-1].Comments = append(g.issues[number-1].Comments, Comment{g.comments, "contributor", body, g.clock.Now()})
}

// Rewrite replaces the body of an issue or a pull request.
func (g *GitHub) Rewrite(number int, body string) {
	defer g.as(Person)()
	g.issues[number-1].Body, g.issues[number-1].Updated = body, g.clock.Now()
}

// Toggle clicks the first box whose line has some words, and reports whether there was one.
func (g *GitHub) Toggle(number int, words string) bool {
	defer g.as(Person)()
	issue := g.issues[number-1]
	for line := range strings.Lines(issue.Body) {
		if clicked := strings.NewReplacer("- [ ]", "- [x]", "- [x]", "- [ ]").Replace(line); clicked != line && strings.Contains(line, words) {
			issue.Body, issue.Updated = strings.Replace(issue.Body, line, clicked, 1), g.clock.Now()
			return true
		}
	}
	return false
}
