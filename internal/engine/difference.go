package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A Weight says how a difference between two versions shows itself.
type Weight string

// The weights.
const (
	Breaks Weight = "breaks" // A launch that uses it stops.
	Silent Weight = "silent" // A launch goes on, and does something else.
	Other  Weight = "other"
)

// A Difference is one thing that two versions have otherwise.
type Difference struct {
	Weight     Weight
	Kind, Name string
	Value      string // The choice or the key that it is about, if it is not all of Name.
	Message    string
	Path       string // Of the later version's source.
}

// A comparison collects the differences of one kind of fact.
type comparison struct {
	from, to Version
	found    []Difference
}

// A Comparer finds the differences in one kind of fact.
type Comparer struct {
	Name    string
	compare func(*comparison, context.Context) error
}

// Comparers are in the order in which people ask.
var Comparers = []Comparer{
	{"flags", (*comparison).flags}, {"names", (*comparison).names}, {"variables", (*comparison).variables},
	{"models", (*comparison).models}, {"builds", (*comparison).builds}, {"packages", (*comparison).packages},
}

// Compare fails if either version does not tell.
func (c Comparer) Compare(ctx context.Context, from, to Version) ([]Difference, error) {
	all := comparison{from: from, to: to}
	err := c.compare(&all, ctx)
	return all.found, err
}

func both[T any](ctx context.Context, c *comparison, fact func(Version, context.Context) (*T, error)) (before, after *T, err error) {
	before, beforeErr := fact(c.from, ctx)
	after, err = fact(c.to, ctx)
	return before, after, cmp.Or(beforeErr, err)
}

// about returns a function that adds differences of one thing.
func (c *comparison) about(kind, name, path string) func(weight Weight, value, message string) {
	return func(weight Weight, value, message string) {
		c.found = append(c.found, Difference{Weight: weight, Kind: kind, Name: name, Value: value, Message: message, Path: path})
	}
}

func without(all, others []string) []string {
	return lists.Where(all, func(item string) bool { return !slices.Contains(others, item) })
}

func (c *comparison) flags(ctx context.Context) error {
	before, after, err := both(ctx, c, Version.Flags)
	if err != nil {
		return err
	}
	if doubt := after.DoubtAfter(before); doubt != nil && !c.from.IsAfter(c.to) {
		return text.InVersion(c.to.Revision(), doubt)
	}
	for _, name := range slices.Sorted(maps.Keys(before.byName)) {
		// vLLM gets a --no- form wherever we cannot tell, so only the flag itself counts.
		if positive := strings.Replace(name, "--no-", "--", 1); before.Has(name) && (positive == name || !before.Has(positive)) {
			c.flag(before, after, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after.byName)) {
		if positive := strings.Replace(name, "--no-", "--", 1); after.Has(name) && !before.Has(name) && (positive == name || !after.Has(positive)) {
			c.about("flag", name, after.PathOf(name))(Other, "", "is new")
		}
	}
	c.defaults(after.DefaultsSince(before))
	return nil
}

func (c *comparison) flag(before, after *Accepts, name string) {
	add, old, now := c.about("flag", name, after.PathOf(name)), before.byName[name], after.Lookup(name)
	switch replacement := before.Replacement(after, name); {
	case now == nil && replacement != "":
		add(Breaks, "", "is removed; rename it to "+replacement)
	case now == nil && after.Has(old.Successor):
		add(Breaks, "", "is removed; upstream names "+old.Successor+" as its successor")
	case now == nil:
		add(Breaks, "", "is removed")
	case !after.Has(name):
		add(Silent, "", "is removed, and is now taken as short for "+now.Name())
	case now.Deprecated && !old.Deprecated:
		add(Other, "", strings.TrimSuffix("is deprecated in favour of "+now.Successor, " in favour of "))
	case now.Type == Object && old.Type == Pairs:
		add(Breaks, "", "takes only JSON, and no key=value")
	}
	if now == nil || name != old.Name() { // The rest is the same under each of its names.
		return
	}
	for _, choice := range old.Choices {
		if now.judge(choice) == NoSuchChoice && choice != "None" {
			add(Breaks, choice, "no longer takes "+choice)
		} else if now.Replaced[choice] != "" && old.Replaced[choice] == "" {
			add(Silent, choice, "now ignores "+choice)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(old.Keys)) {
		switch now.judgeMember(Member{Key: key, JSON: unknownNumber}) {
		case NoSuchKey:
			add(Breaks, key, "no longer takes "+key)
		case IgnoredKey:
			add(Silent, key, "now ignores "+key)
		}
		for _, choice := range without(old.Keys[key].Choices, now.Keys[key].Choices) {
			if len(now.Keys[key].Choices) > 0 {
				add(Breaks, key+" "+choice, "no longer takes "+key+" "+choice)
			}
		}
	}
}

func (c *comparison) defaults(changed []Default) {
	for _, d := range changed {
		message := fmt.Sprintf("defaults to %s, not %s", d.To, d.From)
		if d.Key != "" {
			message = d.Key + " " + message
		}
		if d.Keep != "" {
			message += "; " + d.Keep + " keeps the old value"
		}
		c.about("default", d.Name, d.Path)(Silent, d.Key, message)
	}
}

func (c *comparison) names(ctx context.Context) error {
	before, after, err := both(ctx, c, Version.Names)
	if err != nil {
		return err
	}
	for _, setting := range Registered {
		old, now := (*before)[setting], (*after)[setting]
		if len(old.Names) == 0 || len(now.Names) == 0 {
			continue
		}
		add := c.about("name", setting, now.Path)
		for _, name := range without(without(old.Names, now.Names), old.Retired) {
			add(Breaks, name, "no longer takes "+name)
		}
		for _, name := range without(now.Retired, slices.Concat(old.Retired, without(now.Retired, now.Names))) {
			add(Breaks, name, "takes "+name+" only with "+now.Revive)
		}
		if added := without(now.Names, old.Names); len(added) > 0 {
			add(Other, "", "also takes "+strings.Join(added, ", "))
		}
	}
	return nil
}

func (c *comparison) variables(ctx context.Context) error {
	wasRead, isRead, err := both(ctx, c, Version.Readers)
	if err != nil {
		return err
	}
	before, _ := c.from.Variables(ctx) // Early versions have no list.
	after, _ := c.to.Variables(ctx)
	before, after = cmp.Or(before, &Variables{}), cmp.Or(after, &Variables{})
	all := slices.Concat(slices.Collect(maps.Keys(wasRead.Paths)), slices.Collect(maps.Keys(before.Declared)), slices.Collect(maps.Keys(before.Forwards)), slices.Collect(maps.Keys(after.Declared)))
	slices.Sort(all)
	for _, name := range slices.Compact(all) {
		add := c.about("variable", name, cmp.Or(after.Path, wasRead.Paths[name]))
		switch was, is := wasRead.Reads(name, before), isRead.Reads(name, after); {
		case was && !is:
			add(Silent, "", "is no longer read")
		case is && !was && after.Declares(name):
			add(Other, "", "is new")
		case is:
			for _, choice := range before.Declared[name].Choices {
				if after.Refuses(name, choice) != "" && !strings.HasSuffix(choice, oldBackendSuffix) {
					add(Breaks, choice, "no longer takes "+choice)
				}
			}
		}
	}
	c.defaults(lists.Where(after.DefaultsSince(before), func(d Default) bool { return isRead.Reads(d.Name, after) }))
	return nil
}

func (c *comparison) models(ctx context.Context) error {
	before, after, err := both(ctx, c, Version.Models)
	if err != nil {
		return err
	}
	for _, name := range after.LostSince(before) {
		weight, message := Breaks, "is no longer supported"
		if _, isDropped := after.Dropped[name]; !isDropped && len(after.Dropped) > 0 {
			weight, message = Silent, "is no longer listed, and may run through Transformers"
		}
		c.about("model", name, after.Path)(weight, "", message)
	}
	for _, name := range without(after.Listed, before.Listed) {
		c.about("model", name, after.Path)(Other, "", "is new")
	}
	return nil
}

func (c *comparison) builds(ctx context.Context) error {
	before, after, err := both(ctx, c, Version.Builds)
	if err != nil {
		return err
	}
	if before.CUDA != after.CUDA {
		weight, message := Silent, fmt.Sprintf("of the bare tag is %s, not %s", after.CUDA, before.CUDA)
		if int(number(before.CUDA)) < int(number(after.CUDA)) {
			weight, message = Breaks, message+", which needs a newer driver"
		}
		c.about("cuda", "CUDA", after.For(after.CUDA, "amd64").Path)(weight, "", message)
	}
	for _, cpu := range []string{"amd64", "arm64"} {
		old, now := before.For(before.CUDA, cpu), after.For(after.CUDA, cpu)
		if len(old.GPUs) == 0 || len(now.GPUs) == 0 || cpu == "arm64" && now.CPU == "" {
			continue
		}
		name := func(gpu string) string { return fmt.Sprintf("sm_%.0f", number(gpu)*10) }
		for _, gpu := range lists.Where(old.GPUs, func(gpu string) bool { return !now.Runs(number(gpu)) }) {
			c.about("gpu", name(gpu), now.Path)(Breaks, "", "is no longer built for, on "+cpu)
		}
		for _, gpu := range lists.Where(now.GPUs, func(gpu string) bool { return !old.Runs(number(gpu)) }) {
			c.about("gpu", name(gpu), now.Path)(Other, "", "is now built for, on "+cpu)
		}
	}
	for _, target := range without(before.Targets, after.Targets) {
		if len(after.Targets) > 0 {
			c.about("gpu", target, "docker/Dockerfile.rocm_base")(Breaks, "", "is no longer built for")
		}
	}
	return nil
}

// Programs are the packages whose loss proves that a command is gone. Another may still come with one that is required.
var Programs = []string{"ray", "git", "wget", "sudo", "vim"}

func (c *comparison) packages(ctx context.Context) error {
	before, after, err := both(ctx, c, Version.Packages)
	if err != nil {
		return err
	}
	for _, toolkit := range []string{CUDA, ROCm} {
		where := map[string]string{ROCm: ", for ROCm"}[toolkit]
		for _, name := range slices.Sorted(maps.Keys((*before)[toolkit])) {
			old := (*before)[toolkit][name]
			now, isThere := (*after)[toolkit][name]
			add := c.about("dependency", name, cmp.Or(now.Path, old.Path))
			switch isNotable := slices.Contains(Notable, name); {
			case !isThere && slices.Contains(Programs, name):
				c.about("package", name, old.Path)(Breaks, toolkit, "is no longer in the image"+where)
			case !isThere && !isNotable && toolkit == CUDA:
				c.about("package", name, old.Path)(Other, toolkit, "is no longer installed by name")
			case old.Version == "" || now.Version == "" || old.Version == now.Version:
			case isNotable:
				add(Silent, toolkit, fmt.Sprintf("goes from %s to %s%s", old.Version, now.Version, where))
			case toolkit == CUDA:
				add(Other, toolkit, fmt.Sprintf("goes from %s to %s", old.Version, now.Version))
			}
		}
	}
	return nil
}
