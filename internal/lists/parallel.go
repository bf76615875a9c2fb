package lists

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Limits that are no number.
const (
	Unlimited = -1 // For steps that wait.
	AllCores  = -2 // For steps that compute.
)

// Parallel calls step for 0 to n-1, at most limit at a time, and waits for all. It
// returns the failure with the lowest index, so that the same input always gives
// the same error. A step's panic is raised again in the caller, which can recover.
func Parallel(n, limit int, step func(i int) error) error {
	switch limit {
	case Unlimited:
		limit = n
	case AllCores:
		limit = runtime.GOMAXPROCS(0)
	}
	if n == 1 {
		return step(0)
	}
	failures := make([]error, n)
	var next atomic.Int64
	var group errgroup.Group
	for range min(n, limit) { // Workers, so that a deep step grows its stack only once.
		group.Go(func() (panicked error) {
			defer func() {
				if r := recover(); r != nil {
					panicked = fmt.Errorf("%v\n%s", r, debug.Stack())
				}
			}()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				failures[i] = step(i)
			}
			return nil
		})
	}
	if panicked := group.Wait(); panicked != nil {
		panic(panicked)
	}
	return cmp.Or(failures...)
}

// ParallelMap is [Map] for at most limit items at a time.
func ParallelMap[From, To any](items []From, limit int, convert func(From) To) []To {
	converted := make([]To, len(items))
	_ = Parallel(len(items), limit, func(i int) error { // No step fails.
		converted[i] = convert(items[i])
		return nil
	})
	return converted
}
