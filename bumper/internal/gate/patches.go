package gate

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/launch"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/bumper/internal/tag"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/reason"
	"github.com/imagebump/imagebump/internal/base/text"
)

// patches notes a launch file that changes the engine, and objects to one that
// was written for the very image that the pin leaves.
func patches(_ context.Context, env Env, m Move) (v Verdict) {
	if !env.Preflight.applies(m) {
		return v
	}
	for _, start := range m.Pin.Launches() {
		if start.Patch == nil {
			continue
		}
		v = v.and(note(Patch, *start.Patch, text.PatchesEngine(start.Patch.Path, start.Patch.Line)).about(start.Patch.Path))
		if line := mentionOf(m, start.File); line > 0 && !env.SkipPreflight {
			v = v.and(object(reason.PatchedEngine, site.Site{File: start.File, Line: start.Patch.Line},
				"%s patches the engine, and line %d names the pinned image; port or drop the patch, and then run imagebump bump, with --skip-preflight if the name stays", start.Patch, line))
		}
	}
	return v
}

// mentions notes what may have to move with the image, and does not.
func mentions(_ context.Context, env Env, m Move) (v Verdict) {
	const mostFiles = 5
	if !env.Preflight.applies(m) || m.From.Name == m.To.Name {
		return v
	}
	if start, found := lists.Find(m.Pin.Launches(), func(l *launch.Launch) bool { return l.Dynamo != nil }); found {
		v = note(Dynamo, *start.Dynamo, text.DynamoPinned(start.Dynamo.Path, start.Dynamo.Line))
	}
	var found []site.Place
	for _, file := range env.Preflight.Scripts() {
		if line := mentionOf(m, file); line > 0 {
			found = append(found, site.Place{Path: file.Path, Line: line})
		}
	}
	isOwn := func(place site.Place) bool {
		return slices.ContainsFunc(m.Pin.Launches(), func(l *launch.Launch) bool { return l.File.Path == place.Path })
	}
	found = append(lists.Where(found, isOwn), lists.Where(found, func(place site.Place) bool { return !isOwn(place) && !env.Preflight.Launched(place.Path) })...)
	for _, place := range lists.First(found, mostFiles) {
		v = v.and(note(Mention, place, text.Mention(place.Path, place.Line)))
	}
	return v
}

// mentionOf returns the first line of a file that names the old tag or its commit, or 0.
// The pin's own sites do not count, since they move.
func mentionOf(m Move, file *site.File) int {
	const shortHash = 7
	if m.From.Kind == tag.Floating {
		return 0
	}
	hash := m.From.Hash[:min(len(m.From.Hash), shortHash)]
	if !bytes.Contains(file.Data, []byte(cmp.Or(hash, m.From.Name))) {
		return 0
	}
	named := regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(m.From.Name) + `($|[^\w.-]|\.($|\W))`)
	for number, line := range file.Lines() {
		moves := slices.ContainsFunc(m.Pin.Sites, func(s site.Site) bool { return s.Place() == site.Place{Path: file.Path, Line: number} })
		if !moves && (hash != "" && bytes.Contains(line, []byte(hash)) || bytes.Contains(line, []byte(m.From.Name)) && named.Match(line)) {
			return number
		}
	}
	return 0
}

// inRelease hints at the release that a nightly could leave for.
func inRelease(_ context.Context, _ Env, m Move) Verdict {
	if m.Release == nil || m.Reason == reason.Graduated {
		return Verdict{}
	}
	return note(InRelease, m.Pin.Place(), text.InRelease(m.Release.Name))
}
