package retry

import (
	"context"
	"time"
)

// A Clock tells the time and waits. It travels in the context, so that the
// demo and the tests can run a year in seconds through the real code.
type Clock interface {
	Now() time.Time
	Sleep(ctx context.Context, d time.Duration) error
}

type clockKey struct{}

// WithClock makes Now and Sleep use clock.
func WithClock(ctx context.Context, clock Clock) context.Context {
	return context.WithValue(ctx, clockKey{}, clock)
}

// Now returns the time on the context's clock.
func Now(ctx context.Context) time.Time {
	if clock, ok := ctx.Value(clockKey{}).(Clock); ok {
		return clock.Now()
	}
	return time.Now()
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	if clock, ok := ctx.Value(clockKey{}).(Clock); ok {
		return clock.Sleep(ctx, d)
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
