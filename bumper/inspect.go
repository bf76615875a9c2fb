package bumper

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/choose"
	"github.com/imagebump/imagebump/bumper/internal/gate"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/inferencex"
	"github.com/imagebump/imagebump/internal/lint"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo"
	"github.com/imagebump/imagebump/internal/tag"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/yaml"
)

// Inspector is [Tree.Inspector], and also checks the targets of open pull requests.
func (p *Plan) Inspector() bump.Inspector { return inspector{tree: p.planner.tree, plan: p} }

type inspector struct {
	tree *Tree
	plan *Plan // Nil for none.
}

func (i inspector) Demands(files fs.FS, key string) []bump.Demand {
	p := i.tree.byKey[key]
	if p == nil || p.Plain {
		return nil
	}
	return i.tree.rules.recipes(files).Demands(p.Place().Path, key)
}

func (i inspector) Retuned(earlier fs.FS, key string) (string, error) {
	p := i.tree.byKey[key]
	if p == nil {
		return "", nil
	}
	for _, file := range p.Inputs() {
		before, err := yaml.ReadBytes(earlier, file.Path)
		same := err == nil && bytes.Equal(before, file.Data)
		if err == nil && !same && !p.Plain && file.Path == p.Place().Path {
			same, err = inferencex.SameRecipe(file.Path, before, file.Data, key)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if !same {
			return file.Path, nil
		}
	}
	return "", nil
}

func (i inspector) IsNewest(ctx context.Context, target bump.Target, offered []bump.Target) bool {
	if i.plan == nil {
		return true
	}
	survey := i.plan.planner.survey
	for _, earlier := range offered {
		if image := tag.ParseReference(earlier.To); i.tree.products.Of(image) != nil {
			survey.Probe(ctx, image)
		}
	}
	return !i.plan.Assess(ctx, target).Unknown
}

func (i inspector) Images(files fs.FS, paths []string) map[string]string {
	scanner := i.tree.rules.finder(files)
	pins, _ := scanner.Pins(lists.Where(paths, i.tree.rules.selection().Has)) // A file that cannot be read pins nothing.
	images := map[string]string{}
	for _, p := range pins {
		images[p.Key] = p.Image.String()
	}
	return images
}

func (i inspector) Riders(keys []string) []string {
	if !i.tree.rules.wholeCurves() {
		return nil
	}
	moving := lists.Where(i.tree.pins, func(p *repo.Pin) bool { return slices.Contains(keys, p.Key) })
	return repo.Keys(repo.RestOfCurves(i.tree.pins, moving))
}

func (i inspector) Preflight(ctx context.Context, target bump.Target) bump.Preflight {
	key, to := target.Key, tag.ParseReference(target.To)
	home := i.tree.products.Of(to)
	if i.plan == nil || home == nil || i.plan.moves[key].Pin == nil {
		return bump.Preflight{Unchecked: true}
	}
	m, env := i.plan.moves[key], i.plan.planner.gates
	env.Asked = map[string]bump.Target{key: target}
	isPlanned := m.To != nil && sameImage(m.Reference(), to)
	if !isPlanned {
		m.To = &choose.Target{Tag: home.Parse(to.Tag), Product: home}
	}
	again := gate.Move{Pin: m.Pin, Choice: choose.Choice{Status: choose.Update, From: m.From, To: m.To}}
	v := gate.Foretell(ctx, env, again)

	found := bump.Preflight{Unchecked: v.Unchecked || env.Preflight.Off || !env.Preflight.Library.HasSource(), Holds: lint.HoldPull(v.Diagnostics)}
	for _, d := range v.Diagnostics {
		if d.IsBackground() && !d.IsUnrelated {
			found.Suspects = append(found.Suspects, d.Words)
		}
		if d.Subject != "" {
			found.Findings = append(found.Findings, bump.Finding{Subject: d.Subject, Words: d.Words})
		}
	}
	for _, r := range v.Repairs {
		found.Findings = append(found.Findings, bump.Finding{Subject: r.From, Words: text.NeedsRepair(r.Told(), r.Site.Line)})
		if isPlanned && m.Moves() && len(r.Needs) == 0 {
			found.Repairs = append(found.Repairs, r.Told().Line().EN)
		}
	}
	return found
}
