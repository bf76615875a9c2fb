package decide

import (
	"slices"
	"testing"
)

func TestWhichLabelsStartASweep(t *testing.T) {
	p := Policy{SweepLabel: "go", OtherLabels: []string{"*sweep*"}, Labels: []string{"sweep-wanted"}}
	got := p.SweepLabels([]string{"GO", "Full-Sweep", "sweep-wanted", "bug"})
	if !slices.Equal(got, []string{"GO", "Full-Sweep"}) || p.IsLabelled([]string{"sweep-wanted"}) {
		t.Errorf("got %q", got)
	}
}
