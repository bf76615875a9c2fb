package memo

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
)

func TestOnlyAnswersToLiveCallersAreKept(t *testing.T) {
	var m Map[string, int]
	var calls atomic.Int64
	count := func() (int, error) { return int(calls.Add(1)), t.Context().Err() }
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = m.Get(cancelled, "k", count)
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if got, err := m.Get(t.Context(), "k", count); got != 2 || err != nil {
				t.Errorf("got %d, %v", got, err)
			}
		})
	}
	callers.Wait()
}
