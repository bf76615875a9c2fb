package repo

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
)

// A finding is a pin that has no key yet.
type finding struct {
	image tag.Reference
	sites []site.Site
	label string // Tells it from the others of its file, without a line number.
	lines []int  // Further ones on which a hold comment counts.
	arch  string // The CPU that the file asks for, if it does.
	spelt string // As it stands in a command, with its variables.
}

var notInKey = regexp.MustCompile(`[\s,*]+`)

// pinsOf takes the findings of one file.
func pinsOf(products engine.Products, findings []finding) (pins []*Pin) {
	if len(findings) == 0 {
		return nil
	}
	file := findings[0].sites[0].File
	lines := strings.Split(string(file.Data), "\n")
	line := func(number int) string {
		if number < 1 || number > len(lines) {
			return ""
		}
		return lines[number-1]
	}
	type identity struct {
		line, offset int
		image        tag.Reference
	}
	seen, uses := map[identity]bool{}, map[string]int{}
	// The tracked ones are numbered first, so that no other image changes their keys.
	isOurs := func(f finding) bool { return products.Of(f.image) != nil }
	for _, f := range append(lists.Where(findings, isOurs), lists.Where(findings, func(f finding) bool { return !isOurs(f) })...) {
		first := f.sites[0]
		id := identity{first.Line, first.Offset, tag.Reference{Name: f.image.Repository(), Tag: f.image.Tag}}
		if seen[id] {
			continue
		}
		key := notInKey.ReplaceAllString(strings.TrimSuffix(file.Path+":"+f.label, ":"), "_")
		seen[id] = true
		uses[key]++
		if uses[key] > 1 {
			key += fmt.Sprint("~", uses[key])
		}
		pins = append(pins, &Pin{
			Key: key, Plain: true, Arch: f.arch, Image: f.image, Sites: f.sites, KeyLine: first.Line, FirstLine: first.Line, LastLine: first.Line,
			Hold: HoldAt(line, append([]int{first.Line}, f.lines...)...),
		})
	}
	return pins
}
