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

// packages finds a program or a package that a launch uses, does not install, and the image has lost.
var packages = Rule{Name: "packages", TakesAny: true, Judge: func(ctx context.Context, p *Pass) error {
	for _, need := range needsOf(p.Launch) {
		before, after, err := installed(ctx, p.Since, p.Version)
		if after == nil {
			return err
		}
		had, wasThere := before[need.name]
		_, isThere := after[need.name]
		isKnownLoss := p.Version.Product.Engine == "vllm" && p.Version.Toolkit() == engine.CUDA && (need.name == "ray" || need.name == "git") // Its images once had these.
		if isThere || !wasThere && !isKnownLoss || len(wordsInstalling(p.Launch, need.name)) > 0 {
			continue
		}
		installer := "pip"
		if had.IsSystem || need.name == "git" {
			installer = "apt-get"
		}
		f := Fault{
			Rule: reason.PackageMissing, Site: need.site, Subject: need.name, Path: cmp.Or(had.Path, after["torch"].Path), Stops: true,
			What:   fmt.Sprintf("no longer has %s in its image, and the launch uses it", need.name),
			Advice: fmt.Sprintf("run `%s install %s` before that, or build an image with it", installer, need.name),
			Words:  text.PackageMissing(need.name, need.site.File.Path, need.site.Line),
		}
		switch {
		case installsUnseen(p.Launch) || !slices.Contains(engine.Programs, need.name) || need.conditional && need.name != "ray":
			f.Doubt = Likely
		case need.conditional:
			f.Doubt = Conditional
		}
		p.Report(f)
	}
	return nil
}}

// installed returns the packages of two images. Those of one that is not known are nil.
func installed(ctx context.Context, from, to engine.Version) (before, after map[string]engine.Package, err error) {
	of := func(v engine.Version) (map[string]engine.Package, error) {
		if !v.IsStock() {
			return nil, text.ErrNotStock
		}
		all, err := v.Packages(ctx)
		if err != nil {
			return nil, err
		}
		return (*all)[v.Toolkit()], nil
	}
	before, beforeErr := of(from)
	after, err = of(to)
	return before, after, cmp.Or(err, beforeErr)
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

// wordsInstalling returns the words with which a launch installs a package.
func wordsInstalling(l *launch.Launch, name string) []string {
	named := regexp.MustCompile(`(?i)(^|[\[,])` + regexp.QuoteMeta(name) + `($|[^\w-])`) // Also as an extra, as in vllm[ray].
	return lists.Where(installations(l), named.MatchString)
}

// replacesEngine reports whether a launch installs its engine, in what may be another version.
func replacesEngine(l *launch.Launch, v engine.Version) bool {
	same := "==" + strings.TrimPrefix(v.Revision(), "v")
	return slices.ContainsFunc(wordsInstalling(l, l.Engine), func(word string) bool { return !strings.HasSuffix(word, same) })
}

// installsUnseen reports whether a launch installs something that we cannot name, or has a part that we could not read.
func installsUnseen(l *launch.Launch) bool {
	return len(l.Gaps) > 0 || slices.ContainsFunc(installations(l), func(word string) bool {
		return word == "-r" || word == "-e" || word == "." || strings.Contains(word, launch.Unknown)
	})
}
