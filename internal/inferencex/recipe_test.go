package inferencex

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imagebump/imagebump/internal/repo/site"
)

const master = `
m-fp8-h200-sglang:
  image: lmsysorg/sglang:v1
  model-prefix: m
  precision: fp8
  framework: sglang
  runner: cluster:h200-a
  scenarios:
    fixed-seq-len:
    - isl: 8
      osl: 1
      search-space:
      - {tp: 8, conc-start: 4, conc-end: 12}
      - {prefill: {num-worker: 2, dp-attn: true}, conc-list: [1], spec-decoding: mtp}
`

func reader(files map[string]string) *Reader {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return NewReader(fsys, site.Selection{}, Layout{Scripts: []string{"s"}, AgenticScenario: "agentic"})
}

func TestARecipe(t *testing.T) {
	r := reader(map[string]string{"configs/m.yaml": master})
	pins, err := r.Pins([]string{"configs/m.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	demands := r.Demands("configs/m.yaml", pins[0].Key)
	got := fmt.Sprintln(pins[0].Family, pins[0].Points, demands[0].Concurrencies, demands[1].Fields["prefill_num_workers"], demands[1].Fields["prefill_dp_attention"], demands[1].Fields["isl"])
	if want := "m-fp8-h200-sglang 4 [4 8 12] 2 true 8\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestWhenARecipeIsTheSame(t *testing.T) {
	for later, want := range map[string]bool{
		master + "other: {image: a/b}\n":                      true,
		strings.Replace(master, "fp8\n", "'fp8' # Why.\n", 1): true,
		strings.Replace(master, "tp: 8", "tp: 4", 1):          false,
		"other: {image: a/b}\n":                               false,
	} {
		if got, err := SameRecipe("m.yaml", []byte(master), []byte(later), "m-fp8-h200-sglang"); got != want || err != nil {
			t.Errorf("%v, %v for:%s", got, err, later)
		}
	}
}

func TestEachWayThatARecipeRunsHasItsScripts(t *testing.T) {
	pins, err := reader(map[string]string{"configs/m.yaml": master}).Pins([]string{"configs/m.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	const want = "[[s/m_fp8_h200_sglang.sh s/m_fp8_h200_sglang_slurm.sh s/m_fp8_h200_sglang_docker.sh] [s/m_fp8_h200_sglang_mtp.sh s/m_fp8_h200_sglang_mtp_slurm.sh s/m_fp8_h200_sglang_mtp_docker.sh]]"
	if got := fmt.Sprint([][]string{pins[0].Start.Scripts[0][:3], pins[0].Start.Scripts[1][:3]}); got != want {
		t.Errorf("got %s", got)
	}
}
