package inferencex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/yaml"
)

// sweepSize counts a recipe's benchmark points, and the jobs that measure them.
// A multi-node job measures all concurrencies of its row.
func sweepSize(body *yaml.Node, multinode bool) (points, jobs int) {
	for _, space := range body.Find("search-space") {
		for _, row := range space.List() {
			points, jobs = points+max(len(concurrencies(row)), 1), jobs+1
		}
	}
	if multinode {
		return points, jobs
	}
	return points, points
}

// concurrencies spells out a list, or a range that doubles and always has its end.
func concurrencies(row *yaml.Node) (all []int) {
	number := func(n *yaml.Node) int {
		value, _ := strconv.ParseInt(n.Text(), 10, 32) // What is no number counts as one point.
		return int(value)
	}
	if list := row.Get("conc-list"); list != nil {
		return lists.Map(list.List(), number)
	}
	start, end := number(row.Get("conc-start")), number(row.Get("conc-end"))
	if start <= 0 || end <= 0 {
		return nil
	}
	for conc := start; conc < end; conc *= 2 {
		all = append(all, conc)
	}
	return append(all, end)
}

// resultNames turns the name of a recipe's field into that of a result's.
var resultNames = strings.NewReplacer("dp-attn", "dp_attention", "num-worker", "num_workers", "-", "_")

// Demands returns the rows of a recipe's search spaces. It returns none if the
// master file or the recipe cannot be read.
func (r *Reader) Demands(master, key string) (demands []bump.Demand) {
	file, err := r.readYAML(master)
	if err != nil {
		return nil
	}
	body := entryOf(file.File, key)
	for _, scenario := range r.layout.scenariosOf(body) {
		workloads := cmp.Or(body.Get("scenarios", scenario), body.Get("seq-len-configs"))
		for _, workload := range itemsOf(workloads) {
			for _, row := range itemsOf(workload.Get("search-space")) {
				fields := map[string]string{}
				for _, mapping := range []*yaml.Node{body, workload, row} {
					addFields(fields, "", mapping)
				}
				addFields(fields, "prefill_", row.Get("prefill"))
				addFields(fields, "decode_", row.Get("decode"))
				demands = append(demands, bump.Demand{Fields: fields, Agentic: scenario == r.layout.AgenticScenario, Concurrencies: concurrencies(row)})
			}
		}
	}
	return demands
}

func itemsOf(n *yaml.Node) []*yaml.Node {
	if n == nil {
		return nil
	}
	return n.Items
}

func addFields(fields map[string]string, prefix string, mapping *yaml.Node) {
	for _, pair := range mapping.Entries() {
		if value := pair.Value.Text(); value != "" {
			fields[prefix+resultNames.Replace(pair.Key)] = value
		}
	}
}

// entryOf returns nil for a key that the file lacks.
func entryOf(file *yaml.File, key string) *yaml.Node {
	for _, document := range file.Documents {
		if body := document.Get(key); body != nil {
			return body
		}
	}
	return nil
}

// SameRecipe reports whether two versions of a master file say the same of a key.
func SameRecipe(master string, earlier, later []byte, key string) (bool, error) {
	earlier, later = yaml.Differing(earlier, later)
	before, beforeErr := yaml.Parse(master, earlier)
	after, afterErr := yaml.Parse(master, later)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return false, err
	}
	return yaml.Equal(entryOf(before, key), entryOf(after, key)), nil
}
