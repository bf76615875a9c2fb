package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"golang.org/x/term"

	"github.com/imagebump/imagebump/internal/clock"
)

// An env is all that a command knows of its process.
type env struct {
	getenv         func(string) string
	stdin          io.Reader
	interactive    bool // A person can be asked.
	stdout, stderr stream
	clock          clock.Clock // The machine's when nil.
}

// A stream is an output, and the width of its terminal if it has one.
type stream struct {
	io.Writer
	terminal bool
	width    int
}

func processEnv() env {
	open := func(file *os.File) stream {
		width, _, err := term.GetSize(int(file.Fd()))
		return stream{file, err == nil, width}
	}
	return env{os.Getenv, os.Stdin, term.IsTerminal(int(os.Stdin.Fd())), open(os.Stdout), open(os.Stderr), nil}
}

func (e env) inActions() bool { return e.getenv("GITHUB_ACTIONS") == "true" }

func (e env) colours(s stream) bool {
	return s.terminal && e.getenv("NO_COLOR") == "" && e.getenv("TERM") != "dumb"
}

func (e env) width(s stream) int {
	const withoutTerminal = 120
	columns, _ := strconv.Atoi(e.getenv("COLUMNS"))
	return cmp.Or(s.width, max(columns, 0), withoutTerminal)
}

func (e env) secrets() []string {
	return []string{e.getenv("GITHUB_TOKEN"), e.getenv("GH_TOKEN"), e.getenv("DOCKERHUB_TOKEN"), e.getenv("HF_TOKEN")}
}

// cacheDir is os.UserCacheDir with a folder of ours, from this env. It is "" without a home.
func (e env) cacheDir() string {
	switch home := e.getenv("HOME"); {
	case e.getenv("IMAGEBUMP_CACHE_DIR") != "":
		return e.getenv("IMAGEBUMP_CACHE_DIR")
	case e.getenv("XDG_CACHE_HOME") != "":
		return filepath.Join(e.getenv("XDG_CACHE_HOME"), "imagebump")
	case home == "":
		return ""
	case runtime.GOOS == "darwin":
		return filepath.Join(home, "Library", "Caches", "imagebump")
	default:
		return filepath.Join(home, ".cache", "imagebump")
	}
}
