package scan

import (
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/pin"
)

var holdComment = regexp.MustCompile(`(?i)#\s*imagebump:\s*hold\b[\s:]*(.*)`)

// holdAt returns the hold comment on one of some lines, or nil.
func holdAt(line func(number int) string, numbers ...int) *pin.Hold {
	for _, number := range numbers {
		if m := holdComment.FindStringSubmatch(line(number)); m != nil {
			return &pin.Hold{Line: number, Reason: strings.TrimSpace(m[1])}
		}
	}
	return nil
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t\ufeff"), "#") }
