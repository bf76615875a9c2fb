package decide

import (
	"slices"
	"testing"

	"github.com/imagebump/imagebump/gitops/internal/sweep"
)

func TestWhichLabelsStartASweep(t *testing.T) {
	p := Policy{Rules: sweep.Rules{SweepLabel: "go"}, OtherLabels: []string{"*sweep*"}, Labels: []string{"sweep-wanted"}}
	got := p.SweepLabels([]string{"GO", "Full-Sweep", "sweep-wanted", "bug"})
	if !slices.Equal(got, []string{"GO", "Full-Sweep"}) || p.IsLabelled([]string{"sweep-wanted"}) {
		t.Errorf("got %q", got)
	}
}
