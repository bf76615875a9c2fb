package lint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/tag"
)

// lint reports a flag that the target refuses, and since which release. It is an
// error only if it is passed always, to the engine itself, and all the target's flags were read.
func (j flagJudge) lint(ctx context.Context, flag refusedFlag) {
	earlier := earlier(ctx, j.Pass)
	last, accepts := firstTaking(ctx, earlier, flag.Flag)
	if flag.launch.Wrapped && flag.refusal.IsName && last < 0 { // It is the wrapper's own.
		return
	}
	var since, advice, replacement string
	if last >= 0 {
		replacement = accepts.Replacement(j.after, flag.Name)
		since = fmt.Sprintf(", which was last taken by %s", earlier[last].Tag.Name)
		if last == 0 && j.Target.Tag.Kind == tag.Release {
			since = ", which is gone since " + j.Target.Revision()
		} else if last > 0 {
			since = fmt.Sprintf(", which is gone since %s", earlier[last-1].Tag.Name)
		}
		advice = cmp.Or(cure(replacement, "rename it to %s"), cure(successorOf(accepts, flag.Name), "upstream names %s as its successor"), j.alternatives(flag))
		advice += ", or stay on " + earlier[last].Tag.Name
	} else if first := j.firstLater(ctx, flag.Flag); first != "" {
		since, advice = ", which came with "+first, j.alternatives(flag)+", or move to that release"
	} else {
		advice = j.alternatives(flag)
	}

	severity, verb := Error, "rejects"
	doubt := j.uncertainty(flag)
	if doubt != "" {
		severity, since = Warning, since+" ("+doubt+")"
	}
	if j.after.Doubt() != nil || j.Target.IsApproximate() {
		verb = "seems to reject"
	}
	d := Found(reason.FlagRejected, severity, flag.Site, "%s %s %s%s; %s", j.Target.Name(), verb, flag.refusal.What, since, advice)
	if verb == "rejects" {
		d = j.withRename(d, flag, replacement)
	}
	j.Report(d.About(flag.refusal.What).Shown(j.Target.Evidence(flag.refusal.Path)))
}

// uncertainty says why a refused flag may do no harm, or returns "".
func (j flagJudge) uncertainty(flag refusedFlag) string {
	switch {
	case j.after.Doubt() != nil:
		return j.after.Doubt().Error()
	case j.Target.IsApproximate():
		return "the pin names no exact version"
	case !j.Target.IsUnchanged():
		return "a custom build may have added it"
	case flag.launch.Wrapped:
		return "another program gets it first"
	case flag.Conditional || len(flag.Values) > 1 && !flag.refusal.IsName:
		return "it is passed only under a condition"
	}
	return ""
}

func successorOf(accepts *engine.Accepts, name string) string {
	if flag := accepts.Lookup(name); flag != nil {
		return flag.Successor
	}
	return ""
}

// alternatives says what to write in a refused flag's place.
func (j flagJudge) alternatives(flag refusedFlag) string {
	if flag.refusal.WantsJSON {
		return "write its value as JSON"
	}
	written := strings.TrimLeft(strings.TrimPrefix(flag.refusal.What, flag.Name), " .")
	if !flag.refusal.IsName {
		return alternatives(written[strings.LastIndex(written, " ")+1:], flag.refusal.Instead)
	}
	if advice := alternatives(flag.Name, flag.refusal.Instead); strings.HasPrefix(advice, "write") {
		return advice
	}
	return "remove it"
}

// earlier returns the releases before the target, the newest first.
func earlier(ctx context.Context, p *Pass) []engine.Version {
	return lists.Where(p.Target.Releases(ctx), func(v engine.Version) bool {
		return p.Target.Tag.Kind != tag.Release || p.Target.Tag.IsGeneric || p.Target.IsAfter(v)
	})
}

// firstLater names the first release after the target that takes a flag, or returns "".
func (j flagJudge) firstLater(ctx context.Context, flag launch.Flag) string {
	later := lists.Where(j.Target.Releases(ctx), func(v engine.Version) bool { return v.IsAfter(j.Target) })
	slices.Reverse(later)
	if first, _ := firstTaking(ctx, later, flag); first >= 0 {
		return later[first].Tag.Name
	}
	return ""
}

// firstTaking returns the place of the first version that takes some flags, and what it accepts, or -1.
func firstTaking(ctx context.Context, versions []engine.Version, flags ...launch.Flag) (int, *engine.Accepts) {
	at := search(versions, func(v engine.Version) bool {
		accepts, err := v.Flags(ctx)
		return err == nil && !slices.ContainsFunc(flags, func(flag launch.Flag) bool { return !takes(accepts, flag) })
	})
	if at < 0 {
		return at, nil
	}
	accepts, _ := versions[at].Flags(ctx) // They have been read.
	return at, accepts
}

// search returns the place of the first version that has something, or -1. Each look costs a fetch, so its
// steps grow until one has it, and then it halves the rest. It can miss what only a few versions had.
func search(versions []engine.Version, has func(engine.Version) bool) int {
	const longestStep = 8
	lacks := -1
	for step := 1; lacks < len(versions)-1; step = min(step*2, longestStep) {
		next := min(lacks+step, len(versions)-1)
		if has(versions[next]) {
			return lacks + 1 + sort.Search(next-lacks-1, func(i int) bool { return has(versions[lacks+1+i]) })
		}
		lacks = next
	}
	return -1
}
