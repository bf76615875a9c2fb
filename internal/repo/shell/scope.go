package shell

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

// A variable is a string, which has one value, or an array.
type variable struct {
	name     launch.Text // Where it was last set.
	values   []launch.Text
	isArray  bool
	exported bool
	unset    bool
	refersTo string // The variable that it is another name for, after `declare -n`.
}

// A scope has the variables that were set since a branch or a subshell began.
type scope struct {
	parent    *scope
	variables map[string]variable
	ended     ending
	left      []*scope // The states of the branches that have left early, each with all that differs from the parent.
}

// An ending is how a list of statements was left early.
type ending int

const (
	notEnded  ending = iota
	continued        // To a loop's next round.
	broke            // Out of a loop.
	returned         // From a function or a sourced file.
	exited
)

func newScope(parent *scope) *scope { return &scope{parent: parent, variables: map[string]variable{}} }

func (s *scope) get(name string) (v variable, isSet bool) {
	for ; s != nil; s = s.parent {
		if v, found := s.variables[name]; found {
			return v, !v.unset
		}
	}
	return variable{unset: true}, false
}

func (s *scope) set(name string, v variable) { s.variables[name] = v }

// resolved returns the name of the variable that a name stands for.
func (s *scope) resolved(name string) string {
	v, _ := s.get(name)
	return cmp.Or(v.refersTo, name)
}

// environment returns the exported variables, by name.
func (s *scope) environment() (env []launch.Assignment) {
	names := map[string]bool{}
	for outer := s; outer != nil; outer = outer.parent {
		for name := range outer.variables {
			names[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if v, isSet := s.get(name); isSet && v.exported {
			env = append(env, launch.Assignment{Name: v.name, Value: launch.Join(" ", v.values...)})
		}
	}
	return env
}

// join takes over what branches have set. One that has exited leaves nothing behind, and
// one that has left early in another way waits until the end of its function or loop.
func (s *scope) join(branches []*scope) {
	var alive []*scope
	for _, b := range branches {
		for _, early := range b.leavers() {
			s.left = append(s.left, early.over(s))
		}
		if b.ended == notEnded {
			alive = append(alive, b)
		}
	}
	if len(alive) == 0 {
		s.ended = exited // No statement after this one runs.
	}
	s.takeOver(alive)
}

// leavers returns the states in which a scope, or a branch within it, was left early.
func (s *scope) leavers() []*scope {
	if s.ended == notEnded || s.ended == exited {
		return s.left
	}
	return append(slices.Clip(s.left), &scope{variables: s.variables, ended: s.ended})
}

// over returns a state that was left within a scope, with what that scope had set by then.
func (s *scope) over(outer *scope) *scope {
	variables := maps.Clone(outer.variables)
	maps.Copy(variables, s.variables)
	return &scope{variables: variables, ended: s.ended}
}

// resume takes over from a function or a loop, where those states go on that it is the end of.
func (s *scope) resume(inner *scope, until ending) {
	var alive []*scope
	if inner.ended == notEnded {
		alive = append(alive, inner)
	}
	for _, early := range inner.leavers() {
		if early.ended <= until {
			alive = append(alive, &scope{parent: s, variables: early.variables})
		} else {
			s.left = append(s.left, early.over(s))
		}
	}
	if len(alive) == 0 {
		s.ended = exited
	}
	s.takeOver(alive)
}

func (s *scope) takeOver(alive []*scope) {
	if len(alive) == 1 { // As after most calls.
		maps.Copy(s.variables, alive[0].variables)
		return
	}
	merged := map[string]variable{}
	for _, b := range alive {
		for name := range b.variables {
			if _, isDone := merged[name]; !isDone {
				merged[name] = merge(lists.Map(alive, func(b *scope) variable {
					v, _ := b.get(name)
					return v
				}))
			}
		}
	}
	maps.Copy(s.variables, merged)
}

// merge returns a variable that has what it has in any of several branches.
func merge(options []variable) variable {
	set := lists.Where(options, func(v variable) bool { return !v.unset })
	if len(set) == 0 || len(options) == 1 {
		return options[0]
	}
	if len(set) < len(options) && !slices.ContainsFunc(set, func(v variable) bool { return launch.Join("", v.values...).Value != "" }) {
		return variable{unset: true} // Where no branch has cleared it, it comes from outside.
	}
	merged := set[0]
	merged.exported = slices.ContainsFunc(set, func(v variable) bool { return v.exported })
	merged.isArray = slices.ContainsFunc(set, func(v variable) bool { return v.isArray })
	if len(set) < len(options) {
		merged.name = merged.name.Sometimes()
	}
	if merged.isArray {
		merged.values = mergeArrays(lists.Map(options, func(v variable) []launch.Text { return v.values }))
	} else {
		merged.values = []launch.Text{mergeTexts(lists.Map(options, func(v variable) launch.Text { return launch.Join(" ", v.values...) }))}
	}
	return merged
}

func isSame(a, b launch.Text) bool {
	return a.Value == b.Value && launch.SharedStart(a, b) == len(a.Value)
}

// mergeArrays keeps what all begin with, and then has the rest of each as conditional.
func mergeArrays(options [][]launch.Text) []launch.Text {
	first, shared := options[0], 0
	for shared < len(first) && !slices.ContainsFunc(options, func(other []launch.Text) bool {
		return shared >= len(other) || !isSame(first[shared], other[shared])
	}) {
		shared++
	}
	merged := slices.Clone(first[:shared])
	for i, option := range options {
		if !slices.ContainsFunc(options[:i], func(earlier []launch.Text) bool { return slices.EqualFunc(earlier, option, isSame) }) {
			merged = append(merged, lists.Map(option[shared:], launch.Text.Sometimes)...)
		}
	}
	return lists.First(merged, mostFlags)
}

var argument = regexp.MustCompile(`(^|\s)(--?[A-Za-z]|(VLLM|SGL)\w+=)|(vllm|sglang) serve\b`)

// hasArguments reports whether a string has a flag, a variable of an engine, or its command.
func hasArguments(value string) bool {
	mayHave := strings.HasPrefix(value, "-") || strings.ContainsAny(value, " \t\n=") // Far quicker than the pattern.
	return mayHave && argument.MatchString(value)
}

// mergeTexts does the same for strings of arguments. Other strings become one of their values.
func mergeTexts(options []launch.Text) launch.Text {
	var distinct []launch.Text
	for _, option := range options {
		if !slices.ContainsFunc(distinct, func(other launch.Text) bool { return isSame(option, other) }) {
			distinct = append(distinct, option)
		}
	}
	if !slices.ContainsFunc(distinct, func(t launch.Text) bool { return hasArguments(t.Value) }) {
		filled := lists.Where(distinct, func(t launch.Text) bool { return t.Value != "" })
		switch {
		case len(filled) == 0 || len(distinct) == 1:
			return distinct[0]
		case len(filled) == len(distinct) && len(slices.Compact(launch.Values(filled))) == 1 && filled[0].IsKnown():
			return filled[0]
		case len(filled) == 1:
			return filled[0].Sometimes()
		}
		return launch.OneOf(filled)
	}
	shared := len(distinct[0].Value)
	for _, other := range distinct[1:] {
		shared = min(shared, launch.SharedStart(distinct[0], other))
	}
	parts := []launch.Text{distinct[0].Slice(0, shared)}
	for _, option := range distinct {
		parts = append(parts, option.From(shared).Sometimes())
	}
	return launch.Join(" ", lists.Where(parts, func(t launch.Text) bool { return t.Value != "" })...)
}
