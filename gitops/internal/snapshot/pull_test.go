package snapshot

import (
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/base/forge"
)

func TestALabelAtATime(t *testing.T) {
	at := func(minute int64) time.Time { return time.Unix(60*minute, 0) }
	p := Pull{Events: []forge.Event{
		{Kind: forge.Labelled, Label: "Fast", At: at(10)},
		{Kind: forge.Unlabelled, Label: "other", At: at(15)},
		{Kind: forge.Unlabelled, Label: "fast", At: at(20)},
	}}
	for minute, want := range map[int64]bool{9: false, 10: true, 16: true, 20: false} {
		if got := p.HadLabel("fast", at(minute)); got != want {
			t.Errorf("at minute %d: %v", minute, got)
		}
	}
}
