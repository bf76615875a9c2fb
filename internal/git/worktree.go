package git

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
)

// Sparse reports whether the work tree may leave tracked files out.
func (c *Checkout) Sparse() bool {
	_, err := os.Stat(c.sparseFile)
	return err == nil
}

// LeftOut returns a file that the index has and a sparse checkout does not show.
// It is named from the root.
func (c *Checkout) LeftOut(ctx context.Context, path string) ([]byte, error) {
	listed, err := c.text(ctx, "ls-files", "-t", "--", ":(top,literal)"+path)
	if err != nil || !strings.HasPrefix(listed, "S") {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return c.do(ctx, call{args: []string{"cat-file", "blob", ":" + path}})
}

// AsCommitted shows the working folder with the line ends that git would store.
func (c *Checkout) AsCommitted(ctx context.Context) fs.FS {
	return committed{os.DirFS(c.dir).(diskFS), c.lister(ctx), sync.OnceValue(func() map[string]bool {
		setting, _ := c.text(ctx, "config", "core.autocrlf") // It fails when unset.
		auto := !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(setting))
		out, _ := c.do(ctx, call{args: []string{"ls-files", "-z", "--eol"}}) // Without it, files are taken as they are.
		converted := map[string]bool{}
		for _, record := range records(out) {
			facts, name, _ := strings.Cut(record, "\t")
			asked := strings.Contains(facts, "attr/text") || auto && !strings.Contains(facts, "attr/-text")
			converted[name] = asked && strings.HasPrefix(facts, "i/lf")
		}
		return converted
	})}
}

type diskFS interface {
	fs.ReadDirFS
	fs.ReadLinkFS
	fs.StatFS
}

type committed struct {
	diskFS
	lister
	converted func() map[string]bool // Asked for only once a file has a CRLF.
}

func (c committed) Open(name string) (fs.File, error) {
	info, err := c.Stat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxObject {
		return c.diskFS.Open(name)
	}
	data, err := fs.ReadFile(c.diskFS, name)
	if crlf := []byte("\r\n"); bytes.Contains(data, crlf) && c.converted()[name] {
		data = bytes.ReplaceAll(data, crlf, []byte("\n"))
	}
	return file{bytes.NewReader(data), info}, err
}
