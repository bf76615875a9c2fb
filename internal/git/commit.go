package git

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Commit is what the bot needs to know of one.
type Commit struct {
	Hash    string
	Parents []string
	Time    time.Time // When it was committed.
	Message string    // Without our trailer.
	Tree    string
	// Ours is true of a commit that the bot made and nobody has amended: its
	// trailer names its own tree, and its author committed it.
	Ours bool
}

const (
	trailer = "Imagebump-Tree: "
	botName = "imagebump"
)

// BotMail is the address of the author and the committer of our commits.
const BotMail = "imagebump@noreply.invalid"

// Heads returns the commit of each fetched ref below a prefix, by the rest of its name.
func (r *Repo) Heads(ctx context.Context, prefix string) (map[string]Commit, error) {
	const fields = 8
	out, err := r.do(ctx, call{args: []string{
		"for-each-ref", "--format=%(refname)%00%(objectname)%00%(tree)%00%(parent)%00%(authoremail)%00%(committeremail)%00%(committerdate:unix)%00%(contents)%00", prefix,
	}})
	heads := map[string]Commit{}
	for f := strings.Split(string(out), "\x00"); len(f) >= fields; f = f[fields:] {
		seconds, _ := strconv.ParseInt(f[6], 10, 64)
		message, signed := strings.CutSuffix(strings.TrimSpace(f[7]), trailer+f[2])
		c := Commit{Hash: f[1], Tree: f[2], Parents: strings.Fields(f[3]), Time: time.Unix(seconds, 0), Message: message}
		c.Ours = signed && f[4] == f[5] && len(c.Parents) == 1
		heads[strings.TrimPrefix(strings.TrimSpace(f[0]), prefix)] = c
	}
	return heads, err
}

// A Draft is a commit to be made.
type Draft struct {
	Parent  string
	From    string            // The commit whose tree is changed.
	Files   map[string][]byte // New contents of existing files.
	Message string
}

// Commit makes a commit of ours. Each file keeps its mode.
func (s *Scratch) Commit(ctx context.Context, d Draft) (Commit, error) {
	tree, err := s.writeTree(ctx, d)
	if err != nil {
		return Commit{}, err
	}
	now := s.clock.Now()
	var identity []string
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		identity = append(identity, role+"NAME="+botName, role+"EMAIL="+BotMail, fmt.Sprintf("%sDATE=@%d +0000", role, now.Unix()))
	}
	message := strings.TrimSpace(d.Message) + "\n\n" + trailer + tree + "\n"
	out, err := s.do(ctx, call{[]string{"commit-tree", "--no-gpg-sign", "-p", d.Parent, tree}, []byte(message), identity})
	return Commit{strings.TrimSpace(string(out)), []string{d.Parent}, now, d.Message, tree, true}, err
}

// writeTree has fast-import make it, which takes one process and no index of all files.
func (s *Scratch) writeTree(ctx context.Context, d Draft) (string, error) {
	from, err := s.Tree(ctx, d.From)
	if err != nil {
		return "", err
	}
	var stream bytes.Buffer
	fmt.Fprintf(&stream, "commit refs/draft\ncommitter <> 0 +0000\ndata 0\nfrom %s\n", d.From)
	for path, data := range d.Files {
		old, _, err := from.find(path)
		if err != nil {
			return "", fmt.Errorf("in commit %s: %w", d.From, err)
		}
		fmt.Fprintf(&stream, "M %s inline \"%s\"\ndata %d\n%s\n", old.mode, pathEscapes.Replace(s.prefix+path), len(data), data)
	}
	stream.WriteString("ls \"\"\n") // The answer is "040000 tree <hash>".
	out, err := s.do(ctx, call{args: []string{"fast-import", "--quiet", "--force"}, stdin: stream.Bytes()})
	return strings.TrimSpace(strings.TrimPrefix(string(out), "040000 tree ")), err
}

var pathEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Resolve returns the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	return r.text(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// MergeBase returns the commit at which two commits part.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	return r.text(ctx, "merge-base", "--end-of-options", a, b)
}
