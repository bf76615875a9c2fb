package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// patch applies one entry of `patches` or its older forms, which may be a path or the patch itself.
func (b *build) patch(resources []resource, entry *tree.Node, folder string) []resource {
	source := cmp.Or(entry.Get("patch"), entry.Get("path"), entry).AsText()
	var documents tree.Documents
	if entry.Get("patch") != nil || strings.Contains(source.Value, "\n") {
		documents = tree.Parse("the patch", source)
	} else if file, err := b.Read(tree.Beside(folder, source.Value)); err == nil {
		documents, b.files = b.YAML(file), lists.Add(b.files, file)
	} else {
		b.unapplied = lists.Add(b.unapplied, tree.GapOf(source, err))
	}
	b.unapplied = lists.Add(b.unapplied, documents.Gaps()...)

	resources = slices.Clone(resources)
	for _, patch := range documents.Roots {
		for i, res := range resources {
			if !b.Spend(1) || !res.isTarget(entry.Get("target"), patch) {
				continue
			}
			if patched, ok := apply(res.Node, patch); ok {
				resources[i].Node = patched
			} else {
				b.unapplied = lists.Add(b.unapplied, launch.Gap{Site: source.Slice(0, 1).Site(), Why: text.PatchMisfit})
			}
		}
	}
	return resources
}

func (res resource) isTarget(target, patch *tree.Node) bool {
	if target == nil {
		return res.Get("kind").String() == patch.Get("kind").String() && slices.Contains(res.names, patch.Get("metadata", "name").String())
	}
	matches := func(field string, values ...string) bool {
		pattern, err := regexp.Compile("^(?:" + cmp.Or(target.Get(field).String(), ".*") + ")$")
		return err == nil && slices.ContainsFunc(values, pattern.MatchString)
	}
	return matches("kind", res.Get("kind").String()) && matches("name", res.names...) &&
		selects(target.Get("labelSelector").String(), res.Get("metadata", "labels")) &&
		selects(target.Get("annotationSelector").String(), res.Get("metadata", "annotations"))
}

var requirement = regexp.MustCompile(`(!?)([\w./-]+)\s*(?:(!=|==?|\bin\b|\bnotin\b)\s*(\([^)]*\)|[^,\s]*))?`)

// selects reads a selector such as `a=b,c in (d, e),!f`.
func selects(selector string, labels *tree.Node) bool {
	return !slices.ContainsFunc(requirement.FindAllStringSubmatch(selector, -1), func(parts []string) bool {
		negation, label, operator, values := parts[1], labels.Get(parts[2]), parts[3], parts[4]
		allowed := strings.FieldsFunc(values, func(r rune) bool { return strings.ContainsRune("(), ", r) })
		has := label != nil && (operator == "" || slices.Contains(allowed, label.String()))
		return has == (negation != "" || operator == "!=" || operator == "notin")
	})
}

// apply reports false for a JSON patch whose path leads nowhere.
func apply(root, patch *tree.Node) (*tree.Node, bool) {
	if !patch.IsSequence() {
		return mergeInto(root, patch), true
	}
	for _, operation := range patch.Items {
		verb, value, ok := operation.Get("op").String(), operation.Get("value"), true
		if verb == "copy" || verb == "move" {
			from := pointer(operation.Get("from"))
			value = valueAt(root, from)
			if verb == "move" {
				root, ok = edit(root, from, "remove", nil)
			}
			verb = "add"
		}
		if ok && verb != "test" {
			root, ok = edit(root, pointer(operation.Get("path")), verb, value)
		}
		if !ok {
			return nil, false
		}
	}
	return root, true
}

func pointer(n *tree.Node) []string {
	return lists.Map(strings.Split(n.String(), "/")[1:], strings.NewReplacer("~1", "/", "~0", "~").Replace)
}

func valueAt(n *tree.Node, steps []string) *tree.Node {
	for _, step := range steps {
		if i, err := strconv.Atoi(step); err == nil && n.IsSequence() && i >= 0 && i < len(n.Items) {
			n = n.Items[i]
		} else {
			n = n.Get(step)
		}
	}
	return n
}

// edit adds, replaces or removes the value at the end of some steps.
func edit(n *tree.Node, steps []string, verb string, value *tree.Node) (*tree.Node, bool) {
	if len(steps) == 0 {
		return value, true
	}
	if len(steps) > 1 {
		inner, ok := edit(valueAt(n, steps[:1]), steps[1:], verb, value)
		if !ok {
			return nil, false
		}
		verb, value = "replace", inner
	}
	if verb == "remove" {
		value = nil
	}
	if !n.IsSequence() {
		return n.With(launch.Plain(steps[0]), value), n.IsMapping()
	}
	i, err := strconv.Atoi(steps[0])
	if steps[0] == "-" {
		i, err = len(n.Items), nil
	}
	end := i + 1
	if verb == "add" {
		end = i
	}
	if err != nil || i < 0 || end > len(n.Items) {
		return nil, false
	}
	var inserted []*tree.Node
	if value != nil {
		inserted = append(inserted, value)
	}
	return tree.Sequence(slices.Concat(n.Items[:i], inserted, n.Items[end:])), true
}

// mergeKeys name the field by which the items of a list are matched. Any other list is replaced.
var mergeKeys = map[string]string{"containers": "name", "initContainers": "name", "env": "name", "volumes": "name", "volumeMounts": "mountPath"}

// mergeInto applies a strategic merge patch. Kustomize knows the lists of Kubernetes' own kinds only.
func mergeInto(root, patch *tree.Node) *tree.Node {
	if directive(patch) == "delete" {
		return nil
	}
	group, _, hasGroup := strings.Cut(root.Get("apiVersion").String(), "/")
	merger := &tree.Merger{}
	if !hasGroup || !strings.Contains(group, ".") {
		merger.Lists = func(key string, lower, upper *tree.Node) *tree.Node { return mergeLists(merger, key, lower, upper) }
	}
	metadata := patch.Get("metadata").With(launch.Plain("name"), nil) // With a target, a patch's own name counts for nothing.
	return merger.Merge("", root, patch.With(launch.Plain("kind"), nil).With(launch.Plain("metadata"), metadata))
}

func directive(n *tree.Node) string { return n.Get("$patch").String() }

func mergeLists(merger *tree.Merger, key string, lower, upper *tree.Node) *tree.Node {
	field := mergeKeys[key]
	replacesAll := func(item *tree.Node) bool { return directive(item) == "replace" && item.Get(field) == nil }
	if field == "" || !upper.IsSequence() || slices.ContainsFunc(upper.Items, replacesAll) {
		return upper
	}
	var merged []*tree.Node
	rest := slices.Clone(lower.List())
	for _, item := range upper.Items {
		isSame := func(other *tree.Node) bool { return other.Get(field).String() == item.Get(field).String() }
		earlier, _ := lists.Find(rest, isSame)
		rest = slices.DeleteFunc(rest, isSame)
		switch directive(item) {
		case "delete":
		case "replace":
			merged = append(merged, item)
		default:
			merged = append(merged, merger.Merge("", earlier, item))
		}
	}
	return tree.Sequence(append(merged, rest...)) // The patch's items come first.
}
