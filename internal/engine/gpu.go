package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
)

// A GPU is a model, and what kernels must be built for to run on it.
type GPU struct {
	Name       string
	Capability float64 // NVIDIA's compute capability.
	Target     string  // AMD's, as in gfx942.
}

// Architecture spells either.
func (g GPU) Architecture() string {
	return cmp.Or(g.Target, fmt.Sprintf("compute capability %.1f", g.Capability))
}

var (
	capabilities = map[string]float64{
		"p100": 6.0, "p4": 6.1, "p40": 6.1, "v100": 7.0, "v100s": 7.0, "t4": 7.5, "a100": 8.0, "a800": 8.0, "a30": 8.0,
		"a10": 8.6, "a10g": 8.6, "a40": 8.6, "a6000": 8.6, "3090": 8.6, "l4": 8.9, "l20": 8.9, "l40": 8.9, "l40s": 8.9, "4090": 8.9,
		"h20": 9.0, "h100": 9.0, "h200": 9.0, "h800": 9.0, "gh200": 9.0, "b100": 10.0, "b200": 10.0, "gb200": 10.0, "b300": 10.3, "gb300": 10.3,
		"5090": 12.0, "rtx6000pro": 12.0, "gb10": 12.1,
	}
	targets = map[string]string{
		"mi100": "gfx908", "mi210": "gfx90a", "mi250": "gfx90a", "mi250x": "gfx90a", "mi300x": "gfx942", "mi325x": "gfx942", "mi350x": "gfx950", "mi355x": "gfx950",
	}
	gpuWord = regexp.MustCompile(`sm_?\d{2,3}|gfx\w+|[a-z\d]+`)
)

// GPUNamed finds the one GPU in such a name as v100, nvidia-tesla-v100, gpu:h100:8, sm_70 or gfx942.
func GPUNamed(name string) (GPU, bool) {
	var found []GPU
	for _, word := range gpuWord.FindAllString(strings.ToLower(name), -1) {
		g := GPU{Name: strings.ToUpper(word), Capability: capabilities[strings.TrimPrefix(word, "rtx")], Target: targets[word]}
		g.Capability = cmp.Or(g.Capability, capabilities[word])
		if number, err := strconv.Atoi(strings.TrimLeft(word, "sm_")); err == nil && strings.HasPrefix(word, "sm") {
			g.Name, g.Capability = word, float64(number)/10
		} else if strings.HasPrefix(word, "gfx") {
			g.Name, g.Target = word, word
		}
		if g.Capability > 0 || g.Target != "" {
			found = lists.Add(found, g)
		}
	}
	if len(found) != 1 {
		return GPU{}, false
	}
	return found[0], true
}
