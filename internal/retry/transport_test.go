package retry

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/clock"
)

// A flaky answers so many requests, and after that cannot be reached.
type flaky struct{ answers, attempts int }

func (f *flaky) RoundTrip(*http.Request) (*http.Response, error) {
	if f.attempts++; f.attempts <= f.answers {
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	}
	return nil, &net.OpError{Op: "dial", Err: errors.New("no route to host")}
}

func TestOnlyAHostThatHasAnsweredIsTriedAgain(t *testing.T) {
	for answers, want := range []int{1, 1 + Attempts} {
		host := &flaky{answers: answers}
		transport := &Transport{Base: host, Timeout: time.Minute, MaxWait: time.Minute, Log: slog.New(slog.DiscardHandler), Clock: clock.OrSystem(nil)}
		for range 2 {
			req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1/", nil)
			if resp, err := transport.RoundTrip(req); err == nil {
				_ = resp.Body.Close()
			}
		}
		if host.attempts != want {
			t.Errorf("after %d answers there were %d attempts, want %d", answers, host.attempts, want)
		}
	}
}
