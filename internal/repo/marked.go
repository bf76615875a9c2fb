package repo

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
)

var (
	// mark matches our own comment, or Renovate's, in the comments of most languages.
	mark = regexp.MustCompile(`(?:#|//|;|--|/\*|<!--)[^#]*?\b(?:imagebump:\s*image=|renovate:.*\bdatasource=docker\b.*?\b(?:depName|packageName)=)["']?([\w./:#-]*\w)`)
	// packageName is the image in Renovate's comment where depName only says what to call it.
	packageName = regexp.MustCompile(`\bpackageName=(\S+)`)
	markedValue = regexp.MustCompile(`(?:[=: ]|:-)\s*["'` + "`" + `]?(` + valuePattern + `)["'` + "`" + `},;)\\\s]*$`)
	firstName   = regexp.MustCompile(`(\w[\w-]*)"?\s*[:?]?[:=]`)
)

func hasMark(text string) bool {
	return strings.Contains(text, "imagebump:") || strings.Contains(text, "renovate:")
}

// markIn returns the image that a line's comment names, and where that comment begins.
func markIn(products engine.Products, line string) (image string, start int) {
	if !hasMark(line) {
		return "", 0
	}
	at := mark.FindStringSubmatchIndex(line)
	if at == nil {
		return "", 0
	}
	image = cmp.Or(submatch(packageName, line), line[at[2]:at[3]])
	if !strings.Contains(line, "imagebump:") && !isListed(products, image) { // Renovate has many more.
		return "", 0
	}
	opener := lastOpener.FindStringIndex(line[:at[2]])
	return image, append(opener, at[0])[0]
}

var lastOpener = regexp.MustCompile(`(#+|//+|;|/\*|<!--|--)\s*(imagebump|renovate):`)

// marked finds the last value of each line that a comment, on it or above it, gives an image.
func (p passage) marked(products engine.Products) (found []finding) {
	offset, name := 0, ""
	for line := range strings.Lines(p.raw) {
		code := p.text[offset : offset+len(line)]
		if image, start := markIn(products, line); image != "" {
			name, code = image, code[:start]
		}
		if name != "" && strings.Trim(code, " \t\r\n\ufeff") != "" {
			if at := markedValue.FindStringSubmatchIndex(code); at != nil && !strings.Contains(code, name) {
				found = append(found, markedFinding(products, name, p.siteOf(offset+at[2], code[at[2]:at[3]]), submatch(firstName, code))...)
			}
			name = ""
		}
		offset += len(line)
	}
	return found
}

// markedFinding lets an engine's version lack its v, as it does for pip.
func markedFinding(products engine.Products, name string, value site.Site, label string) []finding {
	if home := products.Of(tag.Reference{Name: name}); home != nil && !home.Generic && !home.HasOwnVersions && tag.Parse("v"+value.Text).Kind == tag.Release {
		value.Prefix = "v"
	}
	f, ok := split(name, value, site.Site{})
	if f.label = label; !ok {
		return nil
	}
	return []finding{f}
}
