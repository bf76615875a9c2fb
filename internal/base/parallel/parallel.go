// Package parallel runs the steps of a loop at the same time.
package parallel

import (
	"cmp"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// Unlimited starts all steps at once.
const Unlimited = -1

// For calls step for 0 to n-1, at most limit at a time, and waits for all. It
// returns the failure with the lowest index, so that the same input always gives
// the same error. A step's panic is raised again in the caller, which can recover.
func For(n, limit int, step func(i int) error) error {
	failures := make([]error, n)
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() (panicked error) {
			defer func() {
				if r := recover(); r != nil {
					panicked = fmt.Errorf("%v\n%s", r, debug.Stack())
				}
			}()
			failures[i] = step(i)
			return nil
		})
	}
	if panicked := group.Wait(); panicked != nil {
		panic(panicked)
	}
	return cmp.Or(failures...)
}
