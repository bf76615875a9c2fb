package main

import (
	"cmp"
	"io"
	"os"
	"strconv"

	"golang.org/x/term"

	"github.com/imagebump/imagebump/internal/base/clock"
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
	return []string{e.getenv("GITHUB_TOKEN"), e.getenv("GH_TOKEN"), e.getenv("DOCKERHUB_TOKEN")}
}
