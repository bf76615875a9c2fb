package decide

import (
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/github"
)

func TestALabelAtATime(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(60*minute, 0) }
	p := Pull{Events: []github.Event{
		{Kind: github.Labelled, Label: "Fast", At: at(10)},
		{Kind: github.Unlabelled, Label: "other", At: at(15)},
		{Kind: github.Unlabelled, Label: "fast", At: at(20)},
	}}
	for minute, want := range map[int64]bool{9: false, 10: true, 16: true, 20: false} {
		if got := p.HadLabel("fast", at(minute)); got != want {
			t.Errorf("at minute %d: %v", minute, got)
		}
	}
}
