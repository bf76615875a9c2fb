package decide

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

// ours is an open pull request for a family.
func ours(number int, family string, facts Facts) Pull {
	change := sandboxtest.Change(family)
	return Pull{Entry: Entry{
		Pull: github.Pull{Number: number, Branch: change.Branch, Open: true}, Facts: facts,
		Marker: marker.Marker{Family: family, Targets: change.Targets},
	}}
}

// answered is a snapshot in which nothing is left to ask about the families a, b and c.
func answered(pulls ...Pull) Snapshot {
	s := Snapshot{Ledger: &Ledger{}, Pulls: pulls, ClosedRead: true, Claims: &Answer[map[string]int]{}, Confirmed: map[string]bool{}}
	for _, p := range pulls {
		s.Ledger = s.Ledger.With(p.Entry)
	}
	for _, family := range []string{"a", "b", "c"} {
		s.Confirmed[Name(sandboxtest.Change(family).Targets)] = true
	}
	return s
}

func wishing(families string, limits Limits) Job {
	source := sandboxtest.Source{Wanted: lists.Map(strings.Fields(families), sandboxtest.Change)}
	return Job{Source: source, Policy: Policy{Limits: limits}}
}

func spell(list []Step, question *Question) string {
	words := lists.Map(list, func(step Step) string {
		family := step.Change.Family
		if step.Pull != nil {
			family = step.Pull.Marker.Family
		}
		return strings.TrimSpace(fmt.Sprint(family, " ", step.Action, " ", step.Reason, " ", step.WaitsFor))
	})
	if question != nil {
		words = append(words, string(question.Topic)+"?")
	}
	return strings.Join(words, "; ")
}

func TestScheduled(t *testing.T) {
	roomy, single := Limits{MaxOpen: 9, MaxPerSKU: 9}, Limits{MaxOpen: 1, MaxPerSKU: 9}
	canary, oneSweep := Limits{MaxOpen: 9, MaxPerSKU: 9, Canary: true}, Limits{MaxOpen: 9, MaxPerSKU: 9, MaxSweeps: new(1)}
	running, green := Facts{Sweep: sweep.Running}, Facts{Sweep: sweep.Green}
	outdated := Facts{Sweep: sweep.Never, Standing: bump.Standing{NewerRelease: true}}
	clusterFault := Facts{Sweep: sweep.Failed, MayRetry: true}
	with := func(change func(*Snapshot)) Snapshot {
		s := answered()
		change(&s)
		return s
	}
	declined := func(closer Closer) Snapshot {
		closed := ours(1, "a", green).Entry
		closed.Open, closed.Closer = false, closer
		return with(func(s *Snapshot) { s.Ledger = s.Ledger.With(closed) })
	}
	for name, c := range map[string]struct {
		snapshot Snapshot
		job      Job
		want     string
	}{
		"all open":                  {answered(), wishing("a b", roomy), "a open newer-image; b open newer-image"},
		"an opening is a canary":    {answered(), wishing("a b", canary), "a open newer-image; b wait canary a"},
		"a canary runs":             {answered(ours(1, "a", running)), wishing("a b", canary), "a none sweep-running; b wait canary #1"},
		"a canary is green":         {answered(ours(1, "a", green)), wishing("a b c", canary), "a none sweep-green; b open newer-image; c open newer-image"},
		"a replacement goes first":  {answered(ours(1, "b", outdated)), wishing("a b", single), "b replace newer-release; b open newer-image; a wait budget"},
		"a retry takes the cluster": {answered(ours(1, "a", clusterFault), ours(2, "b", clusterFault)), wishing("c", oneSweep), "a retry cluster-fault; b none sweep-limit; c wait sweep-limit"},
		"a person declined":         {declined(Person), wishing("a", roomy), "a wait declined #1"},
		"a bot closed":              {declined(OtherBot), wishing("a", roomy), "a wait expired #1"},
		"somebody has a claim":      {with(func(s *Snapshot) { s.Claims.Value = map[string]int{"a": 7} }), wishing("a b", single), "a wait budget; b open newer-image"},
		"claims cannot be read":     {with(func(s *Snapshot) { s.Claims.Err = errors.New("down") }), wishing("a", roomy), "a wait unknown"},

		"a quiet run asks nothing": {Snapshot{Ledger: answered(ours(1, "a", green)).Ledger}, wishing("a", roomy), ""},
		"what was closed?":         {with(func(s *Snapshot) { s.ClosedRead = false }), wishing("a", roomy), "closed?"},
		"who closed it?":           {declined(NotAsked), wishing("b a", roomy), "b open newer-image; closer?"},
		"who claims it?":           {with(func(s *Snapshot) { s.Claims = nil }), wishing("a", roomy), "claims?"},
		"a wait needs no claims":   {with(func(s *Snapshot) { s.Claims = nil }), wishing("a", Limits{}), "a wait budget"},
		"are the lists true?":      {with(func(s *Snapshot) { s.Confirmed = nil }), wishing("a", roomy), "doubts?"},
		"a list is false": {with(func(s *Snapshot) {
			*s = answered(ours(1, "a", green))
			s.Pulls, s.Refuted = nil, map[int]error{1: errors.New("left out")}
		}), wishing("a", roomy), "a wait unknown"},
	} {
		open := len(c.snapshot.Ledger.Open)
		for range 2 { // Deciding changes nothing.
			if got := spell(Scheduled(c.snapshot, c.job, nil)); got != c.want || len(c.snapshot.Ledger.Open) != open {
				t.Errorf("%s: %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestAStepThatFailedLeavesItsTurnToTheNext(t *testing.T) {
	job := wishing("a b", Limits{MaxOpen: 1, MaxPerSKU: 1})
	list, _ := Scheduled(answered(), job, nil)
	list[0].Err = errors.New("refused")
	if got := spell(Scheduled(answered(), job, map[ID]Step{list[0].ID: list[0]})); got != "a open newer-image; b open newer-image" {
		t.Error(got)
	}
}

func TestRequested(t *testing.T) {
	s := answered(ours(1, "a", Facts{Sweep: sweep.Green}), ours(2, "b", Facts{Sweep: sweep.Never, Unfinished: true}))
	s.Heads = map[string]git.Commit{"imagebump/c-v2": {}} // A person's.
	list, question := Requested(s, wishing("a b c", Limits{}))
	if got := spell(list, question); got != "a none exists; b finish unfinished; c open requested" || list[2].Pull.Branch != "imagebump/c-v2-2" {
		t.Error(got, list[2].Pull.Branch)
	}
}
