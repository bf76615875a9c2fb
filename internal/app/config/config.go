// Package config reads the config file, strictly: an unknown key or a bad value
// is an error with its line and a suggestion.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/base/suggest"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Kinds are the kinds of recipe that are opt-in.
var Kinds = []string{"agentic", "multinode", "atom", "trtllm"}

// A Config is all that a repository can set.
type Config struct {
	Preset    string
	Rules     bumper.Rules
	Policy    gitops.Policy
	Dashboard bool
	Settings  []Setting // The same again, for people.
}

func (c *Config) read(v value) {
	rules, policy := &c.Rules, &c.Policy
	labels := v
	v.mapping(keys{
		"preset":           func(v value) { c.Preset = v.oneOf(Presets...) },
		"agentic-scenario": func(v value) { rules.Layout.AgenticScenario = v.word() },
		"companions":       c.readCompanions,
		"nightlies":        func(v value) { rules.Preflight.Graduate = v.oneOf("follow", "graduate") == "graduate" },
		"preflight":        c.readPreflight,
		"digests":          func(v value) { rules.AlwaysDigest = v.oneOf("keep", "always") == "always" },
		"together":         func(v value) { rules.Together = each(v, readFilter) },
		"priority":         func(v value) { rules.Priority = each(v, readFilter) },
		"schedule":         func(v value) { policy.Schedule = each(v, value.cron) },
		"changelog-entry": func(v value) {
			v.mapping(keys{
				"fields":       func(v value) { rules.EntryFields = v.words() },
				"whole-curves": func(v value) { rules.WholeCurves = v.boolean() },
			})
		},
		"pins":    func(v value) { rules.Plain = v.oneOf("recipes", "anywhere") == "anywhere" },
		"exclude": func(v value) { rules.Exclude = each(v, func(v value) string { return v.deepGlob() }) },
		"files": func(v value) {
			if rules.Files = each(v, func(v value) string { return v.deepGlob() }); len(rules.Files) == 0 {
				v.want("a list of at least one pattern")
			}
		},
		"changelog": func(v value) {
			if rules.Changelog = ""; !v.isOff() {
				rules.Changelog = v.path()
			}
		},
		"include":          func(v value) { rules.Include = each(v, func(v value) string { return v.oneOf(Kinds...) }) },
		"min-age":          func(v value) { rules.MinAge = v.duration() },
		"nightly-interval": func(v value) { rules.NightlyInterval = v.duration() },
		"limits":           c.readLimits,
		"regression": func(v value) {
			v.mapping(keys{
				"throughput": func(v value) { policy.ThroughputFall = v.percent() },
				"accuracy":   func(v value) { policy.AccuracyFall = v.percent() },
				"point":      func(v value) { policy.PointFall = v.percent() },
				"latency":    func(v value) { policy.LatencyRise = v.percent() },
				"tail":       func(v value) { policy.TailRise = v.percent() },
				"errors":     func(v value) { policy.FailedRequests = v.percent() },
			})
		},
		"sweep":        c.readSweep,
		"dashboard":    func(v value) { c.Dashboard = v.boolean() },
		"pull-request": func(v value) { labels = c.readPullRequest(v) },
		"holds":        c.readHolds,
		"groups":       c.readGroups,
		"hardware":     func(v value) { rules.Hardware = each(v, readHardware) },
		"launches":     func(v value) { rules.Launches = each(v, readListing) },
		"runners":      func(v value) { rules.Runners = each(v, readRunner) },
		"images":       func(v value) { rules.Images = each(v, readImage) },
	})
	if slices.ContainsFunc(policy.Labels, func(label string) bool { return strings.EqualFold(label, policy.SweepLabel) }) {
		labels.fail("pull-request.labels has the sweep label, which must be added last; remove it here")
	}
}

func (c *Config) readSweep(v value) {
	policy := &c.Policy
	v.mapping(keys{
		"label": func(v value) {
			if policy.SweepLabel = ""; !v.isOff() {
				policy.SweepLabel = v.text()
			}
		},
		"canary":       func(v value) { policy.Canary = v.boolean() },
		"other-labels": func(v value) { policy.OtherLabels = each(v, func(v value) string { return v.glob(v.word()) }) },
		"jobs": func(v value) {
			if policy.SweepJobs = each(v, value.prefix); len(policy.SweepJobs) == 0 {
				v.want("a list of at least one beginning of a job's name")
			}
		},
		"drafts":          func(v value) { policy.DraftsSweep = v.boolean() },
		"ignored-jobs":    func(v value) { policy.IgnoredJobs = each(v, value.word) },
		"gates":           func(v value) { policy.SweepGates = each(v, value.word) },
		"signatures":      func(v value) { policy.Signatures = each(v, readSignature) },
		"rebuild-green":   func(v value) { policy.RebuildGreen = v.boolean() },
		"retries":         func(v value) { policy.Retries = v.count() },
		"results":         func(v value) { policy.Results = each(v, func(v value) string { return v.glob(v.word()) }) },
		"unusable-labels": func(v value) { policy.UnusableLabels = each(v, value.word) },
		"published": func(v value) {
			if policy.Published = ""; !v.isOff() {
				policy.Published = v.matching(`https?://[^\s?#@]+`, "the URL of a results API, without a query, or off")
			}
		},
		"use-command": func(v value) {
			if policy.UseCommand = ""; !v.isOff() {
				policy.UseCommand = v.matching(`auto|/[\w-]+`, "auto, a command such as /use, or off")
			}
		},
	})
}

// readPullRequest returns the place of the labels, which are checked against the sweep's.
func (c *Config) readPullRequest(v value) (labels value) {
	rules, policy, labels := &c.Rules, &c.Policy, v
	v.mapping(keys{
		"style":         func(v value) { rules.Style = v.oneOf(string(text.Classic), string(text.Folded)) },
		"commit":        func(v value) { rules.ConventionalCommit = v.oneOf("bilingual", "conventional") == "conventional" },
		"ai-disclosure": func(v value) { rules.Disclosure = v.boolean() },
		"title-prefix":  func(v value) { rules.TitlePrefix = v.matching(`.{0,60}`, "at most 60 characters") },
		"placeholder": func(v value) {
			rules.Placeholder = v.matching(`[A-Za-z]([\w./:-]*\w)?`, "one word, such as PRLINK_PLACEHOLDER")
		},
		"languages": func(v value) {
			if rules.Languages = each(v, func(v value) string { return v.oneOf("en", "zh") }); len(rules.Languages) == 0 {
				v.want("a list with en, zh or both")
			}
		},
		"labels":    func(v value) { labels, policy.Labels = v, each(v, value.word) },
		"reviewers": func(v value) { policy.Reviewers = each(v, value.word) },
		"draft":     func(v value) { policy.Draft = v.boolean() },
	})
	return labels
}

func (c *Config) readHolds(v value) {
	count := 0
	c.Rules.Holds = slices.Concat(each(v, func(entry value) []bumper.Hold {
		holds := readHold(entry)
		if count += len(holds); count > longestList {
			entry.fail("the holds name more than the limit of 2,000 pairs of recipes and tags; use * for some")
		}
		return holds
	})...)
}

// readHold returns one hold for each filter of recipes and each pattern of tags,
// or enough of them to pass the limit.
func readHold(v value) (holds []bumper.Hold) {
	var hold bumper.Hold
	var recipes, tags []string
	v.mapping(keys{
		"recipes": func(v value) { recipes = each(v, value.word) },
		"tags": func(v value) {
			tags = each(v, func(v value) string {
				return v.matching(`[\w.*-]+`, "a tag without its repository, with * for any text")
			})
		},
		"reason": func(v value) { hold.Reason = v.text() },
		"until":  func(v value) { hold.Until = v.date() },
	})
	if len(recipes)+len(tags) == 0 {
		v.fail(`this hold names nothing; add recipes or tags, or recipes: "*" to hold everything`)
	}
	orAll := func(items []string) []string {
		if len(items) == 0 {
			return []string{""}
		}
		return items
	}
	for _, hold.Recipes = range orAll(recipes) {
		for _, hold.Tags = range orAll(tags) {
			if holds = append(holds, hold); len(holds) > longestList {
				return holds
			}
		}
	}
	return holds
}

func readRunner(v value) (runner bumper.Runner) {
	v.mapping(keys{
		"sku": func(v value) {
			runner.SKU = strings.ToLower(v.matching(`[\w.]+`, "a runner's name up to its first dash, such as vr200"))
		},
		"arch": func(v value) { runner.Arch = v.oneOf("amd64", "arm64") },
		"gpu":  func(v value) { runner.GPU = v.oneOf("cuda", "rocm") },
		"token": func(v value) {
			runner.Token = v.matching(`mi\d\dx`, "a GPU token of SGLang's ROCm tags, such as mi35x")
		},
	}, "sku", "arch", "gpu")
	return runner
}

func readImage(v value) (image bumper.Repository) {
	v.mapping(keys{
		"repository": func(v value) {
			image.Repository = v.repository()
		},
		"upstream": func(v value) { image.Upstream = v.repository() },
		"engine":   func(v value) { image.Engine = v.oneOf("vllm", "sglang") },
		"name": func(v value) {
			image.Name = v.matching(`[\pL\pN][\pL\pN ._+-]{0,39}`, "a short name, such as TensorRT-LLM")
		},
	}, "repository")
	return image
}

func readSignature(v value) (signature gitops.Signature) {
	v.mapping(keys{
		"pattern":   func(v value) { signature.Pattern = v.regexp() },
		"cause":     func(v value) { signature.Cause = v.oneOf("cluster", "image", "engine") },
		"advice":    func(v value) { signature.Advice = v.text() },
		"advice-zh": func(v value) { signature.AdviceZH = v.text() },
	}, "pattern", "cause")
	return signature
}

func (c *Config) readCompanions(v value) {
	layout := &c.Rules.Layout
	v.mapping(keys{
		"settings":        func(v value) { layout.Settings = v.words() },
		"fields":          func(v value) { layout.Fields = v.words() },
		"folder-field":    func(v value) { layout.FolderField = v.word() },
		"single-node":     func(v value) { layout.SingleNode = v.path() },
		"multi-node":      func(v value) { layout.MultiNode = v.path() },
		"scripts":         func(v value) { layout.Scripts = append([]string{}, each(v, value.path)...) },
		"agentic-scripts": func(v value) { layout.AgenticScripts = append([]string{}, each(v, value.path)...) },
		"frameworks": func(v value) {
			layout.Frameworks = map[string]string{}
			each(v, func(v value) (name string) {
				script := ""
				v.mapping(keys{"name": func(v value) { name = v.word() }, "script": func(v value) { script = v.path() }}, "name", "script")
				layout.Frameworks[name] = script
				return name
			})
		},
		"external": func(v value) { layout.External = each(v, value.deepGlob) },
	})
}

func (v value) repository() string {
	return v.matching(`([\w.-]+(:\d+)?[/#])?[a-z0-9][a-z0-9_./-]*`, "a repository without a tag, such as ghcr.io/owner/image")
}

func (c *Config) readGroups(v value) {
	name := func(v value) string { return v.matching(`[A-Za-z0-9][\w-]{0,39}`, "a short name, such as prod") }
	leaders := map[string]string{}
	groups := each(v, func(v value) (g bumper.Group) {
		v.mapping(keys{
			"name":    func(v value) { g.Name = name(v) },
			"pins":    func(v value) { g.Pins = readFilter(v) },
			"follows": func(v value) { g.Follows = name(v) },
		}, "name", "pins")
		if _, isTaken := leaders[g.Name]; isTaken {
			v.fail(fmt.Sprintf("two groups are named %q; rename one", g.Name))
		}
		leaders[g.Name] = g.Follows
		return g
	})
	for _, g := range groups {
		if _, exists := leaders[g.Follows]; g.Follows != "" && !exists {
			v.fail(fmt.Sprintf("the group %s follows %q, which is no group; %s", g.Name, g.Follows, suggest.Hint(g.Follows, slices.Sorted(maps.Keys(leaders)))))
		}
		for leader, steps := g.Follows, 0; leader != "" && steps < len(groups); leader, steps = leaders[leader], steps+1 {
			if leader == g.Name {
				v.fail(fmt.Sprintf("the group %s follows itself, and so could never move; let one group lead", g.Name))
			}
		}
	}
	c.Rules.Groups = groups
}

func readHardware(v value) (hardware bumper.Hardware) {
	v.mapping(keys{
		"pins": func(v value) { hardware.Pins = readFilter(v) },
		"gpu":  func(v value) { hardware.GPU = v.word() },
		"driver": func(v value) {
			hardware.Driver = v.matching(`\d{3}(\.\d+)*`, "the version of NVIDIA's driver, such as 570.86")
		},
	})
	return hardware
}

func readListing(v value) (listing bumper.Listing) {
	v.mapping(keys{
		"pins":  func(v value) { listing.Pins = readFilter(v) },
		"files": func(v value) { listing.Files = each(v, value.deepGlob) },
	}, "pins", "files")
	return listing
}

// readFilter takes a filter, or a list of keys as one.
func readFilter(v value) string { return strings.Join(each(v, value.word), ",") }

func (c *Config) readPreflight(v value) {
	preflight := &c.Rules.Preflight
	v.mapping(keys{
		"flags": func(v value) {
			preflight.Off = v.isOff()
			preflight.Required = !v.isOff() && !v.isOn() && v.oneOf("on", "off", "required") == "required"
		},
		"repair": func(v value) { preflight.NoRepair = !v.boolean() },
	})
}

func (c *Config) readLimits(v value) {
	v.mapping(keys{
		"open":    func(v value) { c.Policy.MaxOpen = v.count() },
		"per-sku": func(v value) { c.Policy.MaxPerSKU = v.count() },
		"queue": func(v value) {
			if c.Policy.MaxQueue = nil; !v.isOff() {
				c.Policy.MaxQueue = new(v.count())
			}
		},
		"sweeps": func(v value) {
			if c.Policy.MaxSweeps = nil; !v.isOff() {
				c.Policy.MaxSweeps = new(v.count())
			}
		},
	})
}
