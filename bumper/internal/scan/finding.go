package scan

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/bumper/internal/tag"
)

// A finding is a pin that has no key yet.
type finding struct {
	image tag.Reference
	sites []site.Site
	label string // Tells it from the others of its file, without a line number.
	lines []int  // Further ones on which a hold comment counts.
}

var notInKey = regexp.MustCompile(`[\s,*]+`)

// pinsOf takes the findings of one file.
func pinsOf(findings []finding) (pins []*pin.Pin) {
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
	for _, f := range findings {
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
		pins = append(pins, &pin.Pin{
			Key: key, Plain: true, Image: f.image, Sites: f.sites, KeyLine: first.Line, FirstLine: first.Line, LastLine: first.Line,
			Hold: pin.HoldAt(line, append([]int{first.Line}, f.lines...)...),
		})
	}
	return pins
}
