package job

import (
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

// priorityFrom turns InferenceX's ci-priority.yaml into filters: one for each
// score of a model, the highest first.
func priorityFrom(data []byte) (filters []string, err error) {
	var file struct {
		Adjustments struct {
			Models map[string]float64 `yaml:"model-prefix"`
		} `yaml:"adjustments"`
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return nil, err
	}
	byScore := map[float64][]string{}
	for _, model := range slices.Sorted(maps.Keys(file.Adjustments.Models)) {
		if score := file.Adjustments.Models[model]; score > 0 {
			byScore[score] = append(byScore[score], model)
		}
	}
	for _, score := range slices.Backward(slices.Sorted(maps.Keys(byScore))) {
		filters = append(filters, strings.Join(byScore[score], ","))
	}
	return filters, nil
}
