package git

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Tree is the files of a commit, as an [fs.FS] that reads each on demand.
type Tree struct {
	entries map[string]*entry
	read    func(hash string) ([]byte, error)
}

// Tree lists a commit's files. Reading them later is bound to ctx too.
func (r *Repo) Tree(ctx context.Context, commit string) (*Tree, error) {
	out, err := r.do(ctx, call{args: []string{"ls-tree", "-r", "-t", "-l", "-z", "--full-tree", commit}})
	if err != nil {
		return nil, err
	}
	t := &Tree{
		entries: map[string]*entry{".": {name: ".", mode: modeFolder}},
		read:    func(hash string) ([]byte, error) { return r.do(ctx, call{args: []string{"cat-file", "blob", hash}}) },
	}
	for _, record := range records(out) {
		facts, full, _ := strings.Cut(record, "\t")
		name, inside := strings.CutPrefix(full, r.prefix)
		if f, parent := strings.Fields(facts), t.entries[path.Dir(name)]; inside && len(f) == 4 && parent != nil {
			size, _ := strconv.ParseInt(f[3], 10, 64) // A folder has none.
			t.entries[name] = &entry{name: path.Base(name), mode: f[0], hash: f[2], size: size}
			parent.children = append(parent.children, fs.FileInfoToDirEntry(t.entries[name]))
		}
	}
	return t, nil
}

// find resolves the links on the way to name, and the last too if asked.
func (t *Tree) find(name string, followLast bool) (*entry, error) {
	const maxLinks = 16
	absent := &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	parts := strings.Split(name, "/")
	for i, links := 0, 0; links <= maxLinks; i++ {
		here, last := path.Join(parts[:i+1]...), i == len(parts)-1
		switch e := t.entries[here]; {
		case e == nil:
			return nil, absent
		case e.mode == modeLink && (!last || followLast):
			target, err := t.read(e.hash)
			if err != nil {
				return nil, err
			}
			parts = strings.Split(path.Join(path.Dir(here), string(target), path.Join(parts[i+1:]...)), "/")
			i, links = -1, links+1
		case last:
			return e, nil
		}
	}
	return nil, absent
}

// Open implements [fs.FS], for files.
func (t *Tree) Open(name string) (fs.File, error) {
	e, err := t.find(name, true)
	if err != nil {
		return nil, err
	}
	data, err := t.read(e.hash)
	return file{bytes.NewReader(data), e}, err
}

// Stat implements [fs.StatFS].
func (t *Tree) Stat(name string) (fs.FileInfo, error) { return t.find(name, true) }

// Lstat implements [fs.ReadLinkFS].
func (t *Tree) Lstat(name string) (fs.FileInfo, error) { return t.find(name, false) }

// ReadLink implements [fs.ReadLinkFS].
func (t *Tree) ReadLink(name string) (string, error) {
	e, err := t.find(name, false)
	if err != nil {
		return "", err
	}
	target, err := t.read(e.hash)
	return string(target), err
}

// ReadDir implements [fs.ReadDirFS].
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	e, err := t.find(name, true)
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(slices.Values(e.children), func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) }), nil
}

const (
	modeFolder    = "040000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// An entry is an [fs.FileInfo].
type entry struct {
	name, mode, hash string
	size             int64
	children         []fs.DirEntry
}

func (e *entry) Name() string       { return e.name }
func (e *entry) Size() int64        { return e.size }
func (e *entry) ModTime() time.Time { return time.Time{} }
func (e *entry) IsDir() bool        { return e.Mode().IsDir() }
func (e *entry) Sys() any           { return nil }

func (e *entry) Mode() fs.FileMode {
	switch e.mode {
	case modeFolder, modeSubmodule:
		return fs.ModeDir
	case modeLink:
		return fs.ModeSymlink
	}
	return 0
}

type file struct {
	*bytes.Reader
	entry *entry
}

func (f file) Stat() (fs.FileInfo, error) { return f.entry, nil }
func (f file) Close() error               { return nil }
