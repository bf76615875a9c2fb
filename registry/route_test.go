package registry

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

type stillClock struct{ slept time.Duration }

func (c *stillClock) Now() time.Time { return time.Unix(1, 0).Add(c.slept) }

func (c *stillClock) Sleep(_ context.Context, d time.Duration) error {
	c.slept += d
	return nil
}

func TestPublicECRGetsOneRequestASecond(t *testing.T) {
	for host, want := range map[string]time.Duration{"public.ecr.aws": 2 * time.Second, "ghcr.io": 0} {
		clock := &stillClock{}
		r := &route{clock: clock}
		for range 3 {
			if err := r.pace(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+host+"/v2/", nil)); err != nil {
				t.Fatal(err)
			}
		}
		if clock.slept != want {
			t.Errorf("%s: waited %v", host, clock.slept)
		}
	}
}
