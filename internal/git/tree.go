package git

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Tree is the files of a commit, as an [fs.FS] that reads each folder and each
// file on demand. It is safe for concurrent use.
type Tree struct {
	*store
	prefix string // Of the folder that is shown as the root.
}

// Tree returns the files of a commit below the repository's working folder.
// Reading them later is bound to ctx too.
func (r *Repo) Tree(ctx context.Context, commit string) (*Tree, error) {
	return openTree(commit, r.prefix, func(name string) (object, error) { return r.object(ctx, name) })
}

func openTree(commit, prefix string, read func(name string) (object, error)) (*Tree, error) {
	s := &store{read: read, root: &entry{name: ".", mode: modeFolder, hash: commit + "^{tree}"}}
	_, err := s.list(s.root)
	return &Tree{s, prefix}, err
}

// find resolves the links on the way to name, but not one at its end.
func (t *Tree) find(name string) (*entry, string, error) {
	const maxLinks = 16
	absent := &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	here, parts := t.root, strings.Split(path.Clean(t.prefix+name), "/")
	for i, links := 0, 0; i < len(parts) && parts[i] != "."; i++ {
		children, err := t.list(here)
		if err != nil {
			return nil, "", err
		}
		here = children[parts[i]]
		if here == nil || links > maxLinks {
			return nil, "", absent
		}
		if here.mode == modeLink && i < len(parts)-1 {
			target, err := t.content(here)
			if err != nil {
				return nil, "", err
			}
			parts = strings.Split(path.Join(path.Join(parts[:i]...), string(target.data), path.Join(parts[i+1:]...)), "/")
			here, i, links = t.root, -1, links+1
		}
	}
	return here, path.Join(parts...), nil
}

// Open implements [fs.FS], for files.
func (t *Tree) Open(name string) (fs.File, error) {
	e, err := t.follow(name)
	if err != nil {
		return nil, err
	}
	blob, err := t.content(e)
	return file{bytes.NewReader(blob.data), info{e, t.store}}, err
}

// Stat implements [fs.StatFS].
func (t *Tree) Stat(name string) (fs.FileInfo, error) {
	e, err := t.follow(name)
	if err != nil {
		return nil, err
	}
	_, err = t.content(e) // Size cannot fail, so this does in its place.
	return info{e, t.store}, err
}

// Lstat implements [fs.ReadLinkFS].
func (t *Tree) Lstat(name string) (fs.FileInfo, error) {
	e, _, err := t.find(name)
	if err != nil {
		return nil, err
	}
	return info{e, t.store}, nil
}

// ReadLink implements [fs.ReadLinkFS].
func (t *Tree) ReadLink(name string) (string, error) {
	e, _, err := t.find(name)
	if err != nil {
		return "", err
	}
	target, err := t.content(e)
	return string(target.data), err
}

// ReadDir implements [fs.ReadDirFS].
func (t *Tree) ReadDir(name string) ([]fs.DirEntry, error) {
	e, err := t.follow(name)
	if err != nil {
		return nil, err
	}
	children, err := t.list(e)
	var entries []fs.DirEntry
	for _, child := range slices.Sorted(maps.Keys(children)) {
		entries = append(entries, fs.FileInfoToDirEntry(info{children[child], t.store}))
	}
	return entries, err
}

const (
	modeFolder    = "40000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// An entry is a file or a folder of a tree.
type entry struct {
	name, mode, hash string
	children         map[string]*entry // Nil until it is listed.
}

func (e *entry) Name() string { return e.name }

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
	info fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f file) Close() error               { return nil }

// A store holds the folders of one commit that have been read.
type store struct {
	read func(name string) (object, error)
	root *entry
	mu   sync.Mutex
	last object // A file is opened right after its size is asked for.
}

// Root returns the whole commit.
func (t *Tree) Root() *Tree { return &Tree{store: t.store} }

// list returns the entries of a folder, by name.
func (s *store) list(folder *entry) (map[string]*entry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if folder.children != nil || folder.mode != modeFolder {
		return folder.children, nil
	}
	tree, err := s.read(folder.hash)
	if err != nil {
		return nil, err
	}
	folder.children = map[string]*entry{}
	// Each entry is "mode name", a NUL, and the hash as bytes.
	for rest, hashSize := tree.data, len(tree.hash)/2; len(rest) > hashSize; rest = rest[hashSize:] {
		var header []byte
		header, rest, _ = bytes.Cut(rest, []byte{0})
		if len(rest) < hashSize {
			return nil, fmt.Errorf("the tree %s is damaged", tree.hash)
		}
		mode, name, _ := strings.Cut(string(header), " ")
		folder.children[name] = &entry{name: name, mode: mode, hash: hex.EncodeToString(rest[:hashSize])}
	}
	return folder.children, nil
}

// content returns a file's object, and nothing for a folder.
func (s *store) content(e *entry) (object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Mode().IsDir() {
		return object{}, nil
	}
	if s.last.hash != e.hash {
		blob, err := s.read(e.hash)
		if err != nil {
			return object{}, err
		}
		s.last = blob
	}
	return s.last, nil
}

// follow is find that resolves a link at the end too.
func (t *Tree) follow(name string) (*entry, error) {
	const maxLinks = 16
	for range maxLinks {
		e, full, err := t.find(name)
		if err != nil || e.mode != modeLink {
			return e, err
		}
		target, err := t.content(e)
		if err != nil {
			return nil, err
		}
		t, name = t.Root(), path.Join(path.Dir(full), string(target.data))
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// An info is an [fs.FileInfo]. Only its size costs a read.
type info struct {
	*entry
	store *store
}

func (i info) Size() int64 {
	blob, _ := i.store.content(i.entry) // Stat and Open report the failure.
	return blob.size
}
