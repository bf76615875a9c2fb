// Package lists has the few operations on slices that the standard library lacks.
package lists

import (
	"slices"
)

// Where returns the items that pass, and leaves the slice alone.
func Where[T any](items []T, passes func(T) bool) []T {
	var passed []T
	for _, item := range items {
		if passes(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// Map returns what each item becomes.
func Map[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Find returns the first item that passes.
func Find[T any](items []T, passes func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(items, passes); i >= 0 {
		return items[i], true
	}
	return found, false
}

// Add appends those of more that items does not have yet.
func Add[T comparable](items []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// Runs cuts a sorted slice wherever two neighbours are not equal.
func Runs[T any](sorted []T, equal func(a, b T) bool) [][]T {
	var all [][]T
	start := 0
	for i := range sorted {
		if i+1 == len(sorted) || !equal(sorted[i], sorted[i+1]) {
			all, start = append(all, sorted[start:i+1:i+1]), i+1
		}
	}
	return all
}

// First returns at most n items.
func First[T any](items []T, n int) []T { return items[:min(len(items), n)] }

// GroupBy sorts items into groups by a key, in the order in which the keys first occur.
func GroupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		if _, isKnown := places[key(item)]; !isKnown {
			places[key(item)], groups = len(groups), append(groups, nil)
		}
		groups[places[key(item)]] = append(groups[places[key(item)]], item)
	}
	return groups
}
