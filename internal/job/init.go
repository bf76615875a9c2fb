package job

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/config"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// Init says how a repository is set up.
type Init struct {
	Action string // owner/repo@ref or ./path; empty keeps the placeholder.
	Force  bool   // Overwrite files that exist.
}

// Do writes the files, and says what it has found, what it has written, and what is left to do.
func (i Init) Do(ctx context.Context, j Job) (string, error) {
	o := setup{Init: i}
	root, err := o.learn(ctx, j)
	if err != nil {
		return "", err
	}
	lines, err := writeSetup(root, o)
	said := strings.Join(append([]string{o.Found}, lines...), "\n") + "\n"
	if err != nil {
		return said, err
	}
	return said + "\n" + nextSteps(o), nil
}

// learn fills in what init must know of the repository, and returns its root. It fails where there is nothing to track.
func (o *setup) learn(ctx context.Context, j Job) (root string, err error) {
	folder, err := j.folder(ctx)
	if err != nil {
		return "", err
	}
	root = j.Dir
	if checkout, err := git.OpenCheckout(ctx, j.Dir); err == nil {
		root = checkout.Top()
	}
	o.Folder, o.Include = strings.TrimSuffix(folder.Prefix, "/"), j.Include
	if o.Preset, err = config.Load(folder); err != nil {
		return "", err
	}
	inForce, err := j.readConfig(folder, folder)
	if err != nil { // It is kept or overwritten like any other file.
		inForce = o.Preset
	}
	inForce.Rules.Preflight.Off = true // Only tags are looked up here.
	tree, err := bumper.Load(folder.Files, inForce.Rules)
	if err != nil {
		return "", fmt.Errorf("nothing was written: %w", err)
	}
	pins := tree.Pins()
	o.Found = found(pins, inForce)
	o.PinsInWorkflows = slices.ContainsFunc(pins, func(p bumper.Result) bool { return strings.HasPrefix(o.Folder+p.File, ".github/workflows/") })
	o.Retries = !inForce.Rules.Plain || inForce.Policy.Retries > 0
	if bare, err := bumper.Load(folder.Files, o.Preset.Rules); err == nil && o.Preset.Rules.Plain {
		o.Images = bare.Untracked()
	}
	if !o.Preset.Rules.Plain {
		proposeForInferenceX(j, folder.Files, pins[0].File, o)
		o.Found += j.leftOut(ctx, tree, inForce.Rules.Include)
	}
	o.TeamReviewers = slices.ContainsFunc(inForce.Policy.Reviewers, func(name string) bool { return strings.Contains(name, "/") })
	return root, nil
}

func found(pins []bumper.Result, c config.Config) string {
	files, counts := map[string]bool{}, map[string]int{}
	for _, p := range pins {
		files[p.File] = true
		counts[p.Repository()]++
	}
	lines := []string{fmt.Sprintf("Found %s in %s. The preset is %s.", text.Count(len(pins), text.Noun(c.Rules.Plain)), text.Count(len(files), "file"), c.Preset)}
	for _, repository := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%5d  %s", counts[repository], text.Plain(repository)))
	}
	return strings.Join(lines, "\n") + "\n"
}

// leftOut tells of the opt-in recipes that are stale, or without a registry of all that there are.
func (j Job) leftOut(ctx context.Context, tree *bumper.Tree, included []string) string {
	var kinds []string
	optIn := lists.Where(tree.Pins(), func(p bumper.Result) bool {
		excluded := lists.Where(p.Kinds, func(kind string) bool { return !slices.Contains(included, kind) })
		kinds = lists.Add(kinds, excluded...)
		return len(excluded) > 0
	})
	if len(optIn) == 0 {
		return ""
	}
	if client, err := j.newRegistry(); err == nil {
		plan, err := tree.Plan(ctx, client, j.Now())
		if err == nil && !slices.ContainsFunc(plan.Recipes, func(r bumper.Result) bool { return r.Status == bumper.StatusUnknown }) {
			return strings.TrimPrefix(bumper.LeftOut(plan.Recipes).EN+"\n", "\n")
		}
	}
	slices.Sort(kinds)
	return fmt.Sprintf("Left out, since their sweeps cost more: %s; the registry did not say how many are stale. To move them too, put `include: [%s]` in the config.\n",
		text.Count(len(optIn), "recipe"), strings.Join(kinds, ", "))
}

// proposeForInferenceX recognises that repository by the file of priorities beside a master.
func proposeForInferenceX(j Job, files fs.FS, master string, o *setup) {
	name := path.Join(path.Dir(master), "ci-priority.yaml")
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return
	}
	o.Published = "https://inferencex.semianalysis.com/api/v1/benchmarks"
	if o.Priority, err = priorityFrom(data); err != nil {
		j.Log.Warn("no priority is proposed", "file", name, "error", err)
	}
}
