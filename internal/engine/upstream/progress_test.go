package upstream

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyASlowFetchShowsItsProgress(t *testing.T) {
	for _, c := range []struct {
		takes    time.Duration
		terminal bool
		want     string
	}{
		{900 * time.Millisecond, true, ""},
		{1100 * time.Millisecond, true, "\r\x1b[Kfetching the engines' source: 0 of 1 parts so far\r\x1b[K"},
		{time.Minute, false, "fetching the engines' source; the cache keeps it for later runs\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			end := (&Progress{To: &out, Terminal: c.terminal}).begin()
			time.Sleep(c.takes)
			end()
			time.Sleep(time.Minute)
			if out.String() != c.want {
				t.Errorf("after %v it shows %q, want %q", c.takes, out.String(), c.want)
			}
		})
	}
}
