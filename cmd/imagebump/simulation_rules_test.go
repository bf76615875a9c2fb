package main

import (
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/sandbox"
)

// judge checks what must hold after every run.
func (s *simulation) judge() {
	open := map[string]int{}
	for _, p := range s.Pulls() {
		if slices.ContainsFunc(p.Sweeps(), func(r sandbox.Run) bool { return r.CancelledBy == sandbox.Bot }) {
			s.Errorf("the bot cancelled a sweep of %d", p.Number)
		}
		if family := strings.TrimSuffix(s.targetsOf(p)[0].key, "-mtp") + "-" + s.targetsOf(p)[0].sku; p.Number > s.seen && s.wished[family] {
			s.granted[p.Number], s.wished[family] = true, false
			s.tally["granted"]++
		}
		replaced := strings.Contains(p.Body, `"closed":"newer`) || strings.Contains(p.Body, `"closed":"pruned"`)
		s.judgeSweep(p, open)
		if replaced && !slices.ContainsFunc(p.Comments, func(c sandbox.Comment) bool { return strings.Contains(c.Body, "Regressed") }) && slices.ContainsFunc(p.Sweeps(), func(r sandbox.Run) bool { return r.State == sandbox.Green }) {
			s.Errorf("the bot threw away the green sweep of %d", p.Number)
		}
		if commit, ok := s.personal[p.Number]; ok && (p.Head != commit || p.ClosedBy == sandbox.Bot) {
			s.Errorf("a person's commit on %d is lost", p.Number)
		} else if !ok && len(p.Sweeps()) > 1 {
			s.Errorf("%d was swept %d times", p.Number, len(p.Sweeps()))
		}
		if s.reopened[p.Number] && p.ClosedBy == sandbox.Bot {
			s.Errorf("the bot closed %d, which a person had reopened", p.Number)
		}
		if s.overtaken[p.Number] && len(p.Sweeps()) > 0 {
			s.Errorf("%d was swept for an image that the base had", p.Number)
		}
		if strings.Contains(p.Body, `"closed":"pruned"`) && s.Registry.Digest(vllm, strings.TrimPrefix(s.targetsOf(p)[0].to, vllm+":"), "") != "" {
			s.Errorf("%d was closed as pruned, and its tag is served", p.Number)
		}
		all := s.targetsOf(p)
		for _, t := range all {
			if p.Number > s.seen && s.refused[t.key+" "+t.to] && !s.granted[p.Number] {
				s.Errorf("%d offers %s for %s again", p.Number, t.to, t.key)
			}
			if p.Number > s.seen && strings.HasPrefix(t.to, vllm+":v") && t.to != vllm+":"+s.newestRelease() {
				s.Errorf("%d offers %s, which is not the newest release", p.Number, t.to)
			}
			if p.Open {
				open["key "+t.key]++
			}
		}
		if s.seen = max(s.seen, p.Number); p.Open && !s.granted[p.Number] {
			open["all"]++
			open["sku "+all[0].sku]++
		}
	}
	for what, n := range open {
		if limit := map[string]int{"all": maxOpen, "sku": maxPerSKU, "key": 1, "swe": maxSweeps}[what[:3]]; n > limit {
			s.Errorf("%d pull requests are open for %s", n, what)
		}
	}
}

// judgeSweep wants one comment of a kind and at most one retry, and counts the sweeps that the bot has going.
func (s *simulation) judgeSweep(p sandbox.Issue, open map[string]int) {
	for _, kind := range []string{"verdict", "diagnosis"} {
		if n := len(slices.DeleteFunc(slices.Clone(p.Comments), func(c sandbox.Comment) bool { return !strings.Contains(c.Body, `"kind":"`+kind) })); n > 1 {
			s.Errorf("%d has %d comments of the kind %s", p.Number, n, kind)
		}
	}
	for _, run := range p.Sweeps() {
		if run.Attempt > 2+s.reruns[p.Number] {
			s.Errorf("%d was run %d times", p.Number, run.Attempt)
		}
		if _, theirs := s.personal[p.Number]; run.State == sandbox.Running && p.Open && !theirs && s.reruns[p.Number] == 0 && !s.granted[p.Number] {
			open["sweeps"]++
		}
	}
}
