package kustomize

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// A build is that of one overlay. Kustomize sees only what is staged, and nothing there names a URL or a program.
type build struct {
	*Reader
	staged    filesys.FileSystem
	places    *places
	files     []*site.File
	isStaged  map[*site.File]bool
	missing   []launch.Gap // Resources that could not be read, and may have further containers.
	unapplied []launch.Gap // What could not be followed, and may change any container.
	work      int
}

// mostWork bounds the nodes that one build may see. Aliases, copies and shared bases multiply them.
const mostWork = 1_000_000

func newBuild(r *Reader) *build {
	return &build{Reader: r, staged: filesys.MakeFsInMemory(), places: newPlaces(), isStaged: map[*site.File]bool{}}
}

// oneAtATime guards the schema that the library keeps in a global.
var oneAtATime sync.Mutex

// run returns the resources, each text with the site that it came from.
func (b *build) run(file *site.File) (roots []*tree.Node) {
	fail := func(why text.Gap) { b.missing = append(b.missing, launch.Gap{Site: file.Line(1), Why: why}) }
	if b.work > mostWork || !b.Spend(b.work/10) {
		fail(text.TooMuch)
		return nil
	}
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	defer func() {
		if fault := recover(); fault != nil { // It panics on some malformed patches.
			fail(text.Unrendered(file.Path, fmt.Errorf("%v", fault)))
		}
	}()
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions, options.Reorder = types.LoadRestrictionsNone, krusty.ReorderOptionNone
	built, err := krusty.MakeKustomizer(options).Run(b.staged, path.Join("/", path.Dir(file.Path)))
	if err != nil {
		fail(text.Unrendered(file.Path, err))
		return nil
	}
	for _, resource := range built.Resources() {
		roots = append(roots, b.places.of(resource.GetKind(), resource.GetName(), resource.YNode()))
	}
	return roots
}

// stage copies a kustomization and all that it names, less what would be fetched or run. within are the files above it.
func (b *build) stage(file *site.File, within []*site.File) {
	b.note(file)
	var k types.Kustomization
	root := b.YAML(file).First()
	if b.unapplied = lists.Add(b.unapplied, b.YAML(file).Gaps()...); b.work > mostWork {
		return
	}
	if err := k.Unmarshal(file.Data); err != nil && len(b.YAML(file).Broken) == 0 {
		b.unapplied = append(b.unapplied, launch.Gap{Site: file.Line(1), Why: text.Unparsed(file.Path, err)})
	}
	k.FixKustomization()
	b.places.addKustomization(root)
	b.noteUnfollowed(root)

	within = append(slices.Clone(within), file)
	has := func(gaps *[]launch.Gap) func(string) bool {
		return func(name string) bool {
			why := b.stageNamed(name, within)
			if why != nil && gaps != nil {
				*gaps = lists.Add(*gaps, *why)
			}
			return why == nil
		}
	}
	isApplied := has(&b.unapplied)
	isPatch := func(p types.Patch) bool { return p.Path == "" || isApplied(p.Path) }
	kept := types.Kustomization{
		TypeMeta: k.TypeMeta, MetaData: &types.ObjectMeta{Name: "staged"}, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Namespace: k.Namespace,
		Labels: k.Labels, CommonAnnotations: k.CommonAnnotations, Images: k.Images, GeneratorOptions: k.GeneratorOptions,
		Resources:      lists.Where(k.Resources, has(&b.missing)),
		Components:     lists.Where(k.Components, isApplied),
		Configurations: lists.Where(k.Configurations, isApplied),
		Replacements:   lists.Where(k.Replacements, func(r types.ReplacementField) bool { return r.Path == "" || isApplied(r.Path) }),
		//nolint:staticcheck // People still write the older forms.
		Patches: slices.Concat(lists.Map(k.PatchesStrategicMerge, asPatch), k.Patches, k.PatchesJson6902),
	}
	kept.Patches = lists.Where(kept.Patches, isPatch)
	if labels := k.CommonLabels; len(labels) > 0 { //nolint:staticcheck // As above.
		kept.Labels = append(kept.Labels, types.Label{Pairs: labels, IncludeSelectors: true})
	}
	for _, generator := range k.ConfigMapGenerator { // A file that is absent is a gap where it is used.
		generator.EnvSources = lists.Where(generator.EnvSources, has(nil))
		generator.FileSources = lists.Where(generator.FileSources, func(source string) bool { return has(nil)(source[strings.Index(source, "=")+1:]) })
		kept.ConfigMapGenerator = append(kept.ConfigMapGenerator, generator)
	}
	kept.Resources = append(kept.Resources, "/"+emptyFile) // Kustomize refuses a kustomization in which nothing is left.
	data, _ := json.Marshal(kept)                          // Plain structs cannot fail.
	b.write(file.Path, data)
	b.write(emptyFile, nil)
}

const emptyFile = "imagebump-empty.yaml"

func asPatch(old types.PatchStrategicMerge) types.Patch {
	if strings.Contains(string(old), "\n") {
		return types.Patch{Patch: string(old)}
	}
	return types.Patch{Path: string(old)}
}

var remote = regexp.MustCompile(`://|^(git::|gh:|[\w.-]+@|[\w-]+(\.[\w-]+)+[/:])`)

// stageNamed copies a file or a folder, or says why not.
func (b *build) stageNamed(name string, within []*site.File) *launch.Gap {
	namer := within[len(within)-1]
	named := launch.NewText(name, func(int, string) site.Site { return namer.At(max(bytes.Index(namer.Data, []byte(name)), 0), name) })
	target := tree.Beside(path.Dir(namer.Path), name)
	if remote.MatchString(name) {
		return new(tree.GapOf(named, site.ErrOutside))
	}
	for _, kustomization := range names {
		switch file, err := b.Read(path.Join(target, kustomization)); {
		case err != nil:
		case slices.Contains(within, file):
			return &launch.Gap{Site: named.Site(), Why: text.Cycle(name)}
		case path.Dir(file.Path) != target:
			return &launch.Gap{Site: named.Site(), Why: text.Unfollowed(name)}
		default:
			b.stage(file, within)
			return nil
		}
	}
	file, err := b.Read(target)
	if err != nil {
		return new(tree.GapOf(named, err))
	}
	if gaps := b.YAML(file).Gaps(); len(gaps) > 0 && tree.IsYAML(target) {
		return &gaps[0]
	}
	b.note(file)
	b.write(target, file.Data)
	return nil
}

func (b *build) note(file *site.File) {
	const perFile, mostCopies = 100, 8
	b.work += perFile
	for _, root := range b.YAML(file).Roots {
		b.work += root.Size(mostWork)
	}
	if len(copies.FindAll(file.Data, mostCopies+1)) > mostCopies { // Each can double a resource.
		b.work += mostWork
	}
	if !b.isStaged[file] {
		b.isStaged[file], b.files = true, append(b.files, file)
		b.places.addFile(file, b.YAML(file).Roots)
	}
}

var copies = regexp.MustCompile(`op"?: *"?copy`)

func (b *build) write(name string, data []byte) {
	_ = b.staged.WriteFile("/"+name, data) // The build then says that it is absent.
}

// noteUnfollowed adds a gap for what would take a program to run.
func (b *build) noteUnfollowed(root *tree.Node) {
	for _, e := range root.Pairs() {
		switch gap := (launch.Gap{Site: e.Key.Site(), Why: text.Unfollowed(e.Key.Value)}); e.Key.Value {
		case "helmCharts", "helmChartInflationGenerator", "generators":
			b.missing = lists.Add(b.missing, gap)
		case "transformers", "openapi":
			b.unapplied = lists.Add(b.unapplied, gap)
		}
	}
}
