package sweep

import (
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
)

func TestAwaited(t *testing.T) {
	now := time.Now()
	ago := func(minutes int) time.Time { return now.Add(-time.Duration(minutes) * time.Minute) }
	for _, c := range []struct {
		state           State
		labelled        []int
		pushed, checked int
		want            bool
	}{
		{Never, []int{9}, 60, 60, true}, {Never, []int{10}, 10, 60, false}, {Never, []int{60}, 9, 60, true},
		{Green, []int{5}, 60, 60, false},
		{Failed, []int{60, 5}, 60, 60, true}, {Failed, []int{60, 5}, 60, 5, false}, {Failed, []int{60, 10}, 60, 60, false},
	} {
		if (Label{lists.Map(c.labelled, ago), ago(c.pushed)}).Awaited(c.state, []github.Check{{Started: ago(c.checked)}}, now) != c.want {
			t.Errorf("%+v is wrong", c)
		}
	}
}
