// Package memo computes values once, however many callers ask at a time.
package memo

import (
	"context"
	"sync"
)

// A Map remembers a value or a failure for each key. Its zero value is ready.
type Map[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]*call[V]
}

type call[V any] struct {
	done  chan struct{}
	value V
	err   error
	kept  bool
}

// Get returns what compute gave the first time. What it gave once its caller's
// context had ended says nothing of the key, so the next caller computes again.
func (m *Map[K, V]) Get(ctx context.Context, key K, compute func() (V, error)) (V, error) {
	for {
		m.mu.Lock()
		c, running := m.calls[key]
		if !running {
			c = &call[V]{done: make(chan struct{})}
			if m.calls == nil {
				m.calls = map[K]*call[V]{}
			}
			m.calls[key] = c
		}
		m.mu.Unlock()
		if !running {
			m.run(ctx, key, c, compute)
			return c.value, c.err
		}
		select {
		case <-ctx.Done():
			var none V
			return none, ctx.Err()
		case <-c.done:
		}
		if c.kept {
			return c.value, c.err
		}
	}
}

func (m *Map[K, V]) run(ctx context.Context, key K, c *call[V], compute func() (V, error)) {
	defer func() { // After a panic too, so that nobody waits for ever.
		if !c.kept {
			m.mu.Lock()
			delete(m.calls, key)
			m.mu.Unlock()
		}
		close(c.done)
	}()
	c.value, c.err = compute()
	c.kept = ctx.Err() == nil
}

// A Once is a [Map] for what cannot be cancelled. Its zero value is ready.
type Once[K comparable, V any] struct{ values Map[K, V] }

// Get returns what compute gave the first time.
func (o *Once[K, V]) Get(key K, compute func(K) V) V {
	value, _ := o.values.Get(context.Background(), key, func() (V, error) { return compute(key), nil })
	return value
}
