package bumper

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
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
	var fix personsFix
	for _, t := range targets {
		was, is := old.byKey[t.Key], now.byKey[t.Key]
		if was == nil || is == nil {
			return bump.Mend{}
		}
		fix.add(was, is, tag.ParseReference(t.To))
	}
	return fix.since(before)
}

// A personsFix is how the pins of a pull request differ from those of its base.
type personsFix struct {
	settings []bump.Setting
	launches []*launch.Launch // Before and after.
	files    []*site.File
	images   []string // Before and after.
	doesMore bool     // Than change settings.
}

func (f *personsFix) add(was, is *repo.Pin, target tag.Reference) {
	changed, isOnlySettings := gate.Retuning(was.Read(), is.Read())
	f.settings = lists.Add(f.settings, changed...)
	f.launches = slices.Concat(f.launches, was.Read(), is.Read())
	f.files = lists.Add(f.files, is.Inputs()...)
	f.images = append(f.images, was.Image.String(), is.Image.String())
	f.doesMore = f.doesMore || !isOnlySettings || !sameImage(is.Image, target)
}

// since has a tuning only if each word that has changed belongs to an image or to one of the settings.
func (f *personsFix) since(before fs.FS) bump.Mend {
	ofImages := wordsOf(f.images...)
	ofSettings := slices.Concat(ofImages, f.settingWords())
	isTuning := !f.doesMore
	var diff strings.Builder
	for _, file := range f.files {
		earlier, _ := fs.ReadFile(before, file.Path) // A new file had nothing.
		changed := changedWords(string(earlier), string(file.Data))
		if !areAmong(changed, ofImages) {
			diff.WriteString(udiff.Unified("a/"+file.Path, "b/"+file.Path, string(earlier), string(file.Data)))
			isTuning = isTuning && areAmong(changed, ofSettings)
		}
	}

	guard := launch.Guard(f.launches)
	mend := bump.Mend{Diff: guard.Hide(diff.String())}
	isSecret := func(s bump.Setting) bool { return secret.IsName(s.Name) || guard.Hide(s.Value) != s.Value }
	if isTuning && !slices.ContainsFunc(f.settings, isSecret) {
		mend.Tuning = bump.TuningOf(f.settings)
	}
	return mend
}

// settingWords returns the names of the changed settings, their old and new values, and what the formats put around those.
func (f *personsFix) settingWords() []string {
	spelt := []string{"export ENV Environment -e --env name value true"}
	for _, s := range f.settings {
		spelt = append(spelt, s.Name)
		for _, l := range f.launches {
			spelt = append(spelt, l.ValuesOf(s.Name)...)
		}
	}
	return wordsOf(spelt...)
}

// changedWords returns those that one text has more often than the other, comments aside.
func changedWords(before, after string) (changed []string) {
	balance := map[string]int{}
	for _, word := range wordsOf(before) {
		balance[word]--
	}
	for _, word := range wordsOf(after) {
		balance[word]++
	}
	for word, count := range balance {
		if count != 0 {
			changed = append(changed, word)
		}
	}
	return changed
}

var (
	commentOrDigest = regexp.MustCompile(`(?m)(^|\s)#(\s.*)?$|sha256:[0-9a-f]{64}`)
	word            = regexp.MustCompile(`\w[\w.-]*`)
)

// wordsOf spells a flag as a config file may, too: without dashes in front, and with them for underscores.
func wordsOf(texts ...string) []string {
	code := commentOrDigest.ReplaceAllString(strings.Join(texts, "\n"), " ")
	return word.FindAllString(strings.ReplaceAll(code, "_", "-"), -1)
}

func areAmong(words, known []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(known, word) })
}
