package repo

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
)

var (
	holdComment = regexp.MustCompile(`(?i)#.*?\bimagebump:\s*hold\b[\s:]*(.*)`)
	// holdLookalike is what its writer probably meant as one.
	holdLookalike = regexp.MustCompile(`(?i)#.*(imagebump.*hold|hold.*imagebump)`)
)

// HoldAt returns the hold comment on one of some lines, or on a line of comment
// above one, or nil.
func HoldAt(line func(number int) string, numbers ...int) *Hold {
	var hold *Hold
	for _, number := range numbers {
		for _, at := range []int{number, number - 1} {
			m := holdComment.FindStringSubmatch(line(at))
			switch {
			case m == nil || at != number && !IsComment(line(at)):
			case hold == nil:
				hold = &Hold{Line: at, Reason: strings.TrimSpace(m[1]), Lines: []int{at}}
			default:
				hold.Lines = append(hold.Lines, at)
			}
		}
	}
	return hold
}

// IsComment reports whether a line has nothing but a comment.
func IsComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t\ufeff"), "#") }

// IdleHolds returns the comments in the files of some pins that look like a hold,
// and hold none of them.
func IdleHolds(pins []*Pin) (idle []site.Place) {
	var files []*site.File
	used := map[site.Place]bool{}
	for _, p := range pins {
		if file := p.Sites[0].File; len(files) == 0 || files[len(files)-1] != file {
			files = append(files, file)
		}
		if p.Hold != nil {
			for _, line := range p.Hold.Lines {
				used[site.Place{Path: p.Place().Path, Line: line}] = true
			}
		}
	}
	for _, file := range lists.Where(files, func(f *site.File) bool { return bytes.Contains(bytes.ToLower(f.Data), []byte("imagebump")) }) {
		for number, line := range file.Lines() {
			if place := (site.Place{Path: file.Path, Line: number}); bytes.IndexByte(line, '#') >= 0 && holdLookalike.Match(line) && !used[place] {
				idle = append(idle, place)
			}
		}
	}
	return idle
}
