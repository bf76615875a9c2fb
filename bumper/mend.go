package bumper

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/tag"
)

func (i inspector) Mend(before, after fs.FS, targets []bump.Target) bump.Mend {
	old, oldErr := Load(before, i.tree.rules)
	now, err := Load(after, i.tree.rules)
	if oldErr != nil || err != nil {
		return bump.Mend{}
	}
	var settings []bump.Setting
	var files []*site.File
	var launches []*launch.Launch
	var tags []string
	isPlain := true
	for _, t := range targets {
		was, is := old.byKey[t.Key], now.byKey[t.Key]
		if was == nil || is == nil {
			return bump.Mend{}
		}
		changed, isOnlySettings := gate.Retuning(was.Read(), is.Read())
		settings, isPlain = lists.Add(settings, changed...), isPlain && isOnlySettings && sameImage(is.Image, tag.ParseReference(t.To))
		files, launches = lists.Add(files, is.Inputs()...), slices.Concat(launches, was.Read(), is.Read())
		tags = append(tags, was.Image.Tag, is.Image.Tag)
	}

	var diff strings.Builder
	for _, file := range files {
		earlier, _ := fs.ReadFile(before, file.Path) // A new file had nothing.
		patch := udiff.Unified("a/"+file.Path, "b/"+file.Path, string(earlier), string(file.Data))
		if changed := changedLines(patch); !allName(changed, tags) {
			diff.WriteString(patch)
			isPlain = isPlain && allName(changed, slices.Concat(tags, wordsOf(settings)))
		}
	}
	guard := launch.Guard(launches)
	isSecret := func(s bump.Setting) bool { return secret.IsName(s.Name) || guard.Hide(s.Value) != s.Value }
	if !isPlain || slices.ContainsFunc(settings, isSecret) {
		settings = nil
	}
	return bump.Mend{Diff: guard.Hide(diff.String()), Tuning: bump.TuningOf(settings)}
}

// changedLines returns those of a patch that differ in more than a comment, or how they are continued.
func changedLines(patch string) (changed []string) {
	balance := map[string]int{}
	for _, line := range strings.Split(patch, "\n")[min(2, strings.Count(patch, "\n")):] {
		if code := strings.Trim(line[min(1, len(line)):], " \t\r\\,"); code != "" && code[0] != '#' {
			balance[code] += map[byte]int{'+': 1, '-': -1}[line[0]]
		}
	}
	for code, count := range balance {
		if count != 0 {
			changed = append(changed, code)
		}
	}
	return changed
}

// wordsOf returns what the lines have that change some settings. A value may stand on a line of its own.
func wordsOf(settings []bump.Setting) []string {
	words := []string{"value:"}
	for _, s := range settings {
		words = append(words, strings.TrimLeft(s.Name, "-"), "- "+s.Value, `- "`+s.Value)
	}
	return words
}

// allName reports whether each line has one of some words.
func allName(lines, words []string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return word != "" && strings.Contains(line, word) })
	})
}
