package job

import (
	"slices"
	"testing"
)

func TestPriorityGoesByTheScoresOfModels(t *testing.T) {
	got, err := priorityFrom([]byte("adjustments:\n  agentic: 1.0\n  model-prefix: {b: 0.75, top: 2, a: 0.75, old: -1}\n"))
	if want := []string{"top", "a,b"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
