package config

import (
	"github.com/imagebump/imagebump/internal/text"
)

func (c *Config) keys() []key {
	rules, policy := &c.Rules, &c.Policy
	return []key{
		field("preset", &c.Preset, oneOf(Presets...), "The set of defaults: `inferencex`, `inferencex-classic` or `plain`. Without it, the files decide."),
		field("pins", &rules.Plain, either("recipes", "anywhere"), "Where pins are: in `recipes`, or `anywhere` that a tracked image is named."),
		field("files", &rules.Files, atLeastOne(pathPattern, "a list of at least one pattern"), "Patterns of the files with pins. `*` stays within one name, and `**` crosses folders."),
		field("exclude", &rules.Exclude, listOf(pathPattern), "Patterns of files or folders to leave out."),
		field("changelog", &rules.Changelog, orOff(filePath), "The file that gets one entry for each pull request, or `off`."),
		field("include", &rules.Include, listOf(oneOf(Kinds...)), "The opt-in kinds of recipe that get pull requests: `agentic`, `multinode`. `atom` and `trtllm` track the images of ATOM and TensorRT-LLM, which have no preflight."),
		field("min-age", &rules.MinAge, duration, "How long a release waits. Durations also take days, as in `7d`."),
		field("nightly-interval", &rules.NightlyInterval, duration, "How long a nightly pin stays, and how long a family waits after a person closes its nightly."),
		field("nightlies", &rules.Preflight.Graduate, either("follow", "graduate"), "`graduate` moves a nightly to the release that has its commit."),
		field("digests", &rules.AlwaysDigest, either("keep", "always"), "`always` gives every target a digest."),
		field("priority", &rules.Priority, listOf(filter), "Filters, the most wanted first."),
		field("schedule", &policy.Schedule, listOf(cron), "Cron patterns, in UTC, of the minutes in which sweeps may start. Empty for all."),
		field("together", &rules.Together, listOf(filter), "Filters whose pins move in one pull request or not at all."),
		field("dashboard", &c.Dashboard, boolean, "Keeps the dashboard issue."),
		field("holds", &rules.Holds, holds, "What stays where it is."),
		field("groups", &rules.Groups, groups, "Pins with pull requests of their own."),
		field("launches", &rules.Launches, listOf(listing), "Where the arguments are, if no reader can follow them there."),
		field("hardware", &rules.Hardware, listOf(hardware), "What pins run on. A later entry overrides an earlier."),
		field("runners", &rules.Runners, listOf(runner), "Runners beside the built-in ones, which they override."),
		field("images", &rules.Images, listOf(image), "Further image repositories to track."),
		section("preflight", "How a move is checked before it is proposed.", c.preflightKeys()...),
		section("limits", "The budget.",
			field("open", &policy.MaxOpen, count, "Open pull requests in all. With 0, `run` only looks after those that are open."),
			field("per-sku", &policy.MaxPerSKU, count, "Open pull requests for one SKU."),
			field("queue", &policy.MaxQueue, optionalCount, "No sweep starts while more workflow runs than this are queued."),
			field("sweeps", &policy.MaxSweeps, optionalCount, "Sweeps that run or are about to."),
		),
		section("regression", "What makes a verdict `regressed`.",
			field("throughput", &policy.Regression.Throughput, percent, "The fall of a recipe's median, in percent."),
			field("accuracy", &policy.Regression.Accuracy, percent, "The fall of an eval's score, in points."),
			field("point", &policy.Regression.Point, percent, "The fall of two of a recipe's points, in percent."),
			field("latency", &policy.Regression.Latency, percent, "The rise of a recipe's median time per output token, in percent."),
			field("tail", &policy.Regression.Tail, percent, "The rise of an agentic recipe's median P90 end-to-end latency, in percent."),
			field("errors", &policy.Regression.Errors, percent, "The share of a point's requests that may fail before a sweep is incomplete, in percent."),
		),
		section("sweep", "How a sweep is started and read.", c.sweepKeys()...),
		section("pull-request", "What a pull request looks like.", c.pullRequestKeys()...),
		field("agentic-scenario", &rules.Layout.AgenticScenario, word, "The scenario that makes a recipe agentic."),
		section("changelog-entry", "What an entry of the changelog holds.",
			field("fields", &rules.EntryFields, listOf(word), "The optional fields that `check` allows."),
			field("whole-curves", &rules.WholeCurves, boolean, "An agentic entry lists every agentic key of its model, precision, SKU and framework, since a sweep replaces all their results."),
		),
		section("companions", "How recipes name the files that launch them. Paths begin in the folder above the master's `configs/`.", c.companionKeys()...),
	}
}

func (c *Config) preflightKeys() []key {
	preflight := &c.Rules.Preflight
	flags := key{
		name: "flags", doc: "`off` checks nothing, and `required` holds what could not be checked.",
		schema: schema{AnyOf: []schema{boolean.schema, {Enum: []string{"required"}}}},
		read: func(v value) {
			preflight.Off = v.isOff()
			preflight.Required = !v.isOff() && !v.isOn() && v.oneOf("on", "off", "required") == "required"
		},
	}
	repair := converted(boolean, func(isOn bool) bool { return !isOn })
	return []key{flags, field("repair", &preflight.NoRepair, repair, "Renames or drops what the new version refuses, where that is proven to be safe.")}
}

func (c *Config) sweepKeys() []key {
	policy := &c.Policy
	return []key{
		field("label", &policy.SweepLabel, orOff(line), "Starts a sweep. With `off`, none is added and any check counts as one."),
		field("other-labels", &policy.OtherLabels, listOf(namePattern), "Further labels that start a sweep. Ours is never added beside one."),
		field("canary", &policy.Canary, boolean, "One pull request goes first for each image and SKU."),
		field("drafts", &policy.DraftsSweep, boolean, "Whether a labelled draft starts a sweep, and so counts like any pull request."),
		field("jobs", &policy.SweepJobs, atLeastOne(prefix, "a list of at least one beginning of a job's name"), "How the names of a sweep's jobs begin."),
		field("ignored-jobs", &policy.IgnoredJobs, listOf(word), "Parts of the names of jobs that only report."),
		field("gates", &policy.SweepGates, listOf(word), "Jobs that use no GPU, but whose failure fails the sweep."),
		field("retries", &policy.Retries, count, "How often a sweep is run again after a fault of the cluster."),
		field("rebuild-green", &policy.RebuildGreen, boolean, "Rebuilds a green pull request that conflicts, which discards its results."),
		field("results", &policy.Results, listOf(namePattern), "Patterns of the artifacts with results. `[]` turns verdicts off."),
		field("published", &policy.Published, orOff(matching(`https?://[^\s?#@]+`, "the URL of a results API, without a query, or off")), "The URL of InferenceX's results API, as the last source of a baseline."),
		field("use-command", &policy.UseCommand, orOff(matching(`auto|/[\w-]+`, "auto, a command such as /use, or off")), "The comment with which a maintainer keeps a run's results, or `off`. `auto` takes it from the base's workflows."),
		field("unusable-labels", &policy.UnusableLabels, listOf(word), "Labels with which a run cannot be reused in that way."),
		field("signatures", &policy.Signatures, listOf(signature), "Lines of a log that give a failure away. They are tried before the built-in ones."),
	}
}

func (c *Config) pullRequestKeys() []key {
	rules, policy := &c.Rules, &c.Policy
	return []key{
		field("style", &rules.Style, oneOf(text.Classic, text.Folded), "`folded` leads with the change, and folds the proofs and the Chinese."),
		field("title-prefix", &rules.Prefix, matching(`.{0,60}`, "at most 60 characters"), "The start of each title."),
		field("commit", &rules.Conventional, either("bilingual", "conventional"), "The commit's message: `bilingual`, or `conventional` in English."),
		field("ai-disclosure", &rules.Disclosure, boolean, "Adds a footer which says that a rule-based program wrote it."),
		field("placeholder", &rules.Placeholder, matching(`[A-Za-z]([\w./:-]*\w)?`, "one word, such as PRLINK_PLACEHOLDER"), "The `pr-link` until the pull request has a URL."),
		field("languages", &rules.Languages, atLeastOne(oneOf("en", "zh"), "a list with en, zh or both"), "The languages of all that is posted."),
		field("labels", &policy.Labels, listOf(word), "Labels beside the sweep's."),
		field("reviewers", &policy.Reviewers, listOf(word), "People, and teams as `organisation/team`."),
		field("draft", &policy.Draft, boolean, "Opens drafts."),
	}
}

func (c *Config) companionKeys() []key {
	layout := &c.Rules.Layout
	return []key{
		field("settings", &layout.Settings, listOf(word), "Settings that name a companion as `NAME=path`."),
		field("fields", &layout.Fields, listOf(word), "Fields of a row that name a companion."),
		field("folder-field", &layout.FolderField, word, "The field of a recipe that gives the folder of those."),
		field("single-node", &layout.SingleNode, filePath, "The folder of single-node companions."),
		field("multi-node", &layout.MultiNode, filePath, "The folder of multi-node companions."),
		field("external", &layout.External, listOf(pathPattern), "Patterns of companions that live in another repository."),
		field("scripts", &layout.Scripts, listOf(filePath), "The folders of launch scripts, in order."),
		field("agentic-scripts", &layout.AgenticScripts, listOf(filePath), "The same for agentic recipes."),
		field("frameworks", &layout.Frameworks, frameworks, "Multi-node frameworks without companions."),
	}
}
