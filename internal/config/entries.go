package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// The kinds of the entries of lists.
var (
	repository = matching(`([\w.-]+(:\d+)?[/#])?[a-z0-9][a-z0-9_./-]*`, "a repository without a tag, such as ghcr.io/owner/image")
	groupName  = matching(`[A-Za-z0-9][\w-]{0,39}`, "a short name, such as prod")

	listing = entry(func(l *bumper.Listing) []key {
		return []key{
			field("pins", &l.Pins, filter, "A filter.").needed(),
			field("files", &l.Files, listOf(pathPattern), "Patterns of the files with their arguments.").needed(),
		}
	})
	hardware = entry(func(h *bumper.Hardware) []key {
		return []key{
			field("pins", &h.Pins, filter, "A filter. Without it, all pins."),
			field("gpu", &h.GPU, word, "Such as `v100`, `sm_90` or `gfx942`."),
			field("driver", &h.Driver, matching(`\d{3}(\.\d+)*`, "the version of NVIDIA's driver, such as 570.86"), "The version of NVIDIA's driver."),
		}
	})
	runner = entry(func(r *engine.Machine) []key {
		return []key{
			field("sku", &r.SKU, converted(matching(`[\w.]+`, "a runner's name up to its first dash, such as vr200"), strings.ToLower), "The runner's name up to its first dash.").needed(),
			field("arch", &r.Archs, converted(oneOf("amd64", "arm64"), strings.Fields), "`amd64` or `arm64`.").needed(),
			field("gpu", &r.GPU, oneOf("cuda", "rocm"), "`cuda` or `rocm`.").needed(),
			field("token", &r.Token, matching(`mi\d\dx`, "a GPU token of SGLang's ROCm tags, such as mi35x"), "The GPU's token in SGLang's ROCm tags."),
		}
	})
	image = entry(func(i *engine.Listed) []key {
		return []key{
			field("repository", &i.Repository, repository, "On any OCI registry.").needed(),
			field("engine", &i.Engine, oneOf(engine.Engines...), "`vllm` or `sglang`, for a mirror or a build of one."),
			field("upstream", &i.Upstream, repository, "The repository whose tags a pull-through mirror serves."),
			field("name", &i.Name, matching(`[\pL\pN][\pL\pN ._+-]{0,39}`, "a short name, such as TensorRT-LLM").looseInEditors(), "Appears in titles. In lower case it is the engine of a `bump`."),
		}
	})
	signature = entry(func(s *verdict.Signature) []key {
		return []key{
			field("pattern", &s.Pattern, expression, "A regular expression for one line of a job's log.").needed(),
			field("cause", &s.Cause, oneOf(verdict.Cluster, verdict.Image, verdict.Engine), "`cluster`, `image` or `engine`.").needed(),
			field("advice", &s.Advice.EN, line, "Replaces the cause's general advice."),
			field("advice-zh", &s.Advice.ZH, line, "The same in Chinese."),
		}
	})
	groups = checked(listOf(entry(func(g *bumper.Group) []key {
		return []key{
			field("name", &g.Name, groupName, "Part of its pull requests' family.").needed(),
			field("pins", &g.Pins, filter, "A filter. A pin belongs to the first group that it matches.").needed(),
			field("follows", &g.Follows, groupName, "Another group, which must have a version first."),
		}
	})), checkGroups)
	frameworks = converted(listOf(entry(func(f *framework) []key {
		return []key{
			field("name", &f.name, word, "As recipes spell it.").needed(),
			field("script", &f.script, filePath, "Starts its engine.").needed(),
		}
	})), scriptsByName)
	holds = converted(checked(listOf(checked(entry(func(h *statedHold) []key {
		return []key{
			field("recipes", &h.recipes, listOf(word), "Filters."),
			field("tags", &h.tags, listOf(matching(`[\w.*-]+`, "a tag without its repository, with * for any text")), "Patterns of tags, whose `v` may be left out."),
			field("reason", &h.reason, line, "Shows in the report."),
			field("until", &h.until, date, "The hold's last day, in UTC."),
		}
	}).withOneOf("recipes", "tags"), checkHold)), checkHolds), expandHolds)
)

type framework struct{ name, script string }

func scriptsByName(all []framework) map[string]string {
	scripts := map[string]string{}
	for _, f := range all {
		scripts[f.name] = f.script
	}
	return scripts
}

// A statedHold stands for one hold for each of its filters and each of its patterns.
type statedHold struct {
	recipes, tags []string
	reason        string
	until         time.Time
}

func checkHold(v value, h statedHold) {
	if len(h.recipes)+len(h.tags) == 0 {
		v.fail(`this hold names nothing; add recipes or tags, or recipes: "*" to hold everything`)
	}
}

func checkHolds(v value, all []statedHold) {
	pairs := 0
	for _, h := range all {
		pairs += max(len(h.recipes), 1) * max(len(h.tags), 1)
	}
	if pairs > longestList {
		v.line = v.node.List()[0].Line
		v.fail("the holds name more than the limit of 2,000 pairs of recipes and tags; use * for some")
	}
}

func expandHolds(stated []statedHold) (all []bumper.Hold) {
	orAny := func(items []string) []string {
		if len(items) == 0 {
			return []string{""}
		}
		return items
	}
	for _, h := range stated {
		for _, recipes := range orAny(h.recipes) {
			for _, tags := range orAny(h.tags) {
				all = append(all, bumper.Hold{Recipes: recipes, Tags: tags, Reason: h.reason, Until: h.until})
			}
		}
	}
	return all
}

func checkGroups(v value, all []bumper.Group) {
	leaders := map[string]string{}
	for _, g := range all {
		if _, isTaken := leaders[g.Name]; isTaken {
			v.fail(fmt.Sprintf("two groups are named %q; rename one", g.Name))
		}
		leaders[g.Name] = g.Follows
	}
	for _, g := range all {
		if _, exists := leaders[g.Follows]; g.Follows != "" && !exists {
			v.fail(fmt.Sprintf("the group %s follows %q, which is no group; %s", g.Name, g.Follows, text.DidYouMean(g.Follows, slices.Sorted(maps.Keys(leaders)))))
		}
		for leader, steps := g.Follows, 0; leader != "" && steps < len(all); leader, steps = leaders[leader], steps+1 {
			if leader == g.Name {
				v.fail(fmt.Sprintf("the group %s follows itself, and so could never move; let one group lead", g.Name))
			}
		}
	}
}
