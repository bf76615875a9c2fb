package lint

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// packages finds a program or a package that a launch uses, does not install, and the target's image has lost.
var packages = Analyzer{Name: "packages", NeedsLaunch: true, CanHold: withSource, Run: func(ctx context.Context, p *Pass) error {
	for _, l := range p.Launches() {
		for _, need := range needsOf(l) {
			if p.OnlyHolds && !slices.Contains(engine.Programs, need.name) {
				continue
			}
			before, after, err := installed(ctx, p)
			if err != nil {
				return err
			}
			had, wasThere := before[need.name]
			_, isThere := after[need.name]
			// Without a move there is no earlier image to go by, but vLLM's are known to have had these.
			isKnownLoss := p.Lints && p.engine() == "vllm" && p.Target.Toolkit() == engine.CUDA && (need.name == "ray" || need.name == "git")
			if isThere || !wasThere && !isKnownLoss || installs(l, need.name) {
				continue
			}
			installer := "pip"
			if had.IsSystem || need.name == "git" {
				installer = "apt-get"
			}
			p.ReportFault(Fault{
				Rule: reason.PackageMissing, Site: need.site, Subject: need.name, Path: cmp.Or(had.Path, after["torch"].Path),
				What:     fmt.Sprintf("no longer has %s in its image, and the launch uses it", need.name),
				Advice:   fmt.Sprintf("run `%s install %s` before that, or build an image with it", installer, need.name),
				Words:    text.PackageMissing(need.name, need.site.File.Path, need.site.Line),
				IsProven: !installsUnseen(l) && (need.name == "ray" && !p.Lints || !need.conditional && slices.Contains(engine.Programs, need.name)),
			})
		}
	}
	return nil
}}

// installed returns the packages of both images.
func installed(ctx context.Context, p *Pass) (before, after map[string]engine.Package, err error) {
	if !p.Target.IsStock() || !p.Pinned.IsStock() && !p.Lints {
		return nil, nil, text.ErrNotStock
	}
	pinned, target, err := ofBoth(ctx, p, engine.Version.Packages)
	if err != nil {
		return nil, nil, err
	}
	return (*pinned)[p.Pinned.Toolkit()], (*target)[p.Target.Toolkit()], nil
}

// A need is a package that a launch uses.
type need struct {
	name        string
	site        site.Site
	conditional bool
}

var imported = regexp.MustCompile(`(?:^|[;\n])\s*(?:import|from)\s+(\w+)`)

func needsOf(l *launch.Launch) (needs []need) {
	for _, program := range l.Programs {
		name, words := program.Words[0], append(slices.Clone(program.Words), "", "")
		switch {
		case program.AtBuild && name != "git":
			continue
		case name == "multi-node-serving.sh" || name == "run_cluster.sh": // vLLM's scripts around ray.
			name = "ray"
		case strings.HasPrefix(name, "python") && words[1] == "-m":
			name, _, _ = strings.Cut(words[2], ".")
		case strings.HasPrefix(name, "python") && words[1] == "-c" && imported.MatchString(words[2]):
			name = imported.FindStringSubmatch(words[2])[1]
		}
		needs = append(needs, need{name: engine.PackageName(name), site: program.Site, conditional: program.Conditional})
	}
	for _, flag := range l.Flags {
		if strings.HasSuffix(flag.Name, "backend") && slices.Contains(flag.Values, "ray") {
			needs = append(needs, need{name: "ray", site: flag.Site, conditional: flag.Conditional || len(flag.Values) > 1})
		}
	}
	return lists.Where(needs, func(n need) bool { return n.site.File != nil })
}

func installations(l *launch.Launch) (words []string) {
	for _, program := range l.Programs {
		if at := slices.Index(program.Words, "install"); at > 0 {
			words = append(words, program.Words[at+1:]...)
		}
	}
	return words
}

func installs(l *launch.Launch, name string) bool {
	named := regexp.MustCompile(`(?i)(^|[\[,])` + regexp.QuoteMeta(name) + `($|[^\w-])`) // Also as an extra, as in vllm[ray].
	return slices.ContainsFunc(installations(l), named.MatchString)
}

// installsUnseen reports whether a launch installs something that we cannot name, or has a part that we could not read.
func installsUnseen(l *launch.Launch) bool {
	return len(l.Gaps) > 0 || slices.ContainsFunc(installations(l), func(word string) bool {
		return word == "-r" || word == "-e" || word == "." || strings.Contains(word, launch.Unknown)
	})
}

// dependencies notes the pinned ones that a move changes.
var dependencies = Analyzer{Name: "dependencies", NeedsMove: true, Run: func(ctx context.Context, p *Pass) error {
	note := func(name, from, to, path string) {
		if from != "" && to != "" && from != to {
			p.Report(Said(reason.DependencyChanged, Note, p.Sites[0], text.DependencyChanged(name, from, to)).Shown(p.Target.Evidence(path)))
		}
	}
	before, after, err := installed(ctx, p)
	for _, name := range engine.Notable {
		note(name, before[name].Version, after[name].Version, after[name].Path)
	}
	from, _ := p.Pinned.CUDA(ctx) // One that is not known has not changed.
	to, _ := p.Target.CUDA(ctx)
	note("CUDA", from, to, "")
	return err
}}
