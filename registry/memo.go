package registry

import "sync"

// A memo computes each key's value once, however many callers ask at a time.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.calls == nil {
		m.calls = map[K]func() (V, error){}
	}
	if m.calls[key] == nil {
		m.calls[key] = sync.OnceValues(compute)
	}
	call := m.calls[key]
	m.mu.Unlock()
	return call()
}
