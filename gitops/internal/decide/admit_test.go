package decide

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/verdict"
)

var today = time.Date(2026, 9, 6, 0, 0, 0, 0, time.UTC)

// target reads "key image", where an image that begins with n is a nightly, and
// one with r a floating tag's digest. A key's first letter is its family.
func target(spelt string) bump.Target {
	key, image, _ := strings.Cut(spelt, " ")
	t := bump.Target{Key: key, SKU: "h200", From: "old", To: image, Trial: image, Rolling: image[0] == 'r'}
	if image[0] == 'n' || t.Rolling {
		t.Nightly, t.Trial = true, "nightly"
	}
	return t
}

func wanted(targets ...string) bump.Change {
	return bump.Change{Family: targets[0][:1], Branch: "imagebump/" + strings.Replace(targets[0], " ", "-", 1), Targets: lists.Map(targets, target)}
}

// ledger reads pull requests as "key image fact fact…".
func ledger(pulls ...string) *Ledger {
	l := &Ledger{}
	for i, spelt := range pulls {
		words := strings.Fields(spelt)
		w := wanted(words[0] + " " + words[1])
		p := &Entry{Pull: github.Pull{Number: i + 1, Branch: w.Branch, Open: true, Closed: today.AddDate(0, 0, -6)}, Marker: marker.Marker{Family: w.Family, Targets: w.Targets}}
		for _, fact := range words[2:] {
			switch name, value, _ := strings.Cut(fact, "="); name {
			case "closed":
				p.Open, p.Marker.Closed = false, reason.Code(value)
			case "merged":
				p.Open, p.Merged = false, true
			case "last-week":
				p.Closed = today.AddDate(0, 0, -7)
			case "cause":
				p.Sweep, p.Cause = sweep.Failed, verdict.Cause(value)
			case "from":
				p.Marker.Targets[0].From = value
			case "sku":
				p.Marker.Targets[0].SKU = value
			case "rewritten":
				p.Marker = marker.Marker{}
			case "regressed":
				p.Regressed = true
			case "unjudged":
				p.Unjudged = true
			case "refused":
				p.RefusedFlags = []string{value}
			case "dormant":
				p.Dormant = true
			case "unlabelled":
				p.LabelRemoved = true
			case "pruned":
				p.Pruned = true
			case "held":
				p.Held = true
			default:
				p.Sweep = sweep.State(name)
			}
		}
		if p.Open {
			l.Open = append(l.Open, p)
		} else {
			l.Closed = append(l.Closed, p)
		}
	}
	return l
}

func TestAdmit(t *testing.T) {
	for _, c := range []struct{ pulls, change, inBase, want string }{
		{"", "a v2", "", "open v2"},
		{"a v1 green", "a v2", "", "open-pr #1"},
		{"a v1 green", "a-mtp v2", "", "open-pr #1"},

		{"a v2 closed", "a v2", "", "declined #1"},
		{"a v2 closed", "a-mtp v2", "", "declined #1"},
		{"a v2 closed rewritten", "a v2", "", "declined #1"},
		{"a v2 closed rewritten", "a v3", "", "open v3"},
		{"a v2 closed", "a v3", "", "open v3"},
		{"a v2 closed", "b v2", "", "open v2"},
		{"a v2 closed=pruned", "a v2", "", "open v2"},
		{"a v2 merged", "a v2", "", "declined #1"},
		{"a v2 merged", "a-mtp v2", "", "open v2"},
		{"a v2 merged", "a v2,a-mtp v2", "", "open v2"},
		{"a n1 closed", "a n2", "", "resting #1"},
		{"a n1 closed last-week", "a n2", "", "open n2"},
		{"a n1 closed last-week", "a n1", "", "declined #1"},
		{"a name/n1 closed last-week", "a docker.io/name/n1", "", "declined #1"},
		{"a n1 closed", "a v2", "", "open v2"},
		{"a n1 closed rewritten", "a n2", "", "resting #1"},
		{"a n1 closed rewritten", "b n2", "", "open n2"},
		{"a n1 closed rewritten last-week", "a n2", "", "open n2"},
		{"a n1 closed rewritten last-week;b n1 green", "a n2", "", "open n2"},
		{"a n1 merged", "a n2", "", "resting #1"},
		{"a n1 merged from=older", "a n2", "", "open n2"},
		{"a r1 merged from=older", "a r2", "", "resting #1"},

		{"a v2 running", "b v2", "", "canary #1"},
		{"a v2 unreadable", "b v2", "", "canary #1"},
		{"a v2 never", "b v2", "", "canary #1"},
		{"a v2 cause=image", "b v2", "", "canary #1"},
		{"a v2 cause=cluster", "b v2", "", "canary #1"},
		{"a v2 cause=engine", "b v2", "", "open v2"},
		{"a v2 stopped", "b v2", "", "open v2"},
		{"a v2 never unlabelled", "b v2", "", "open v2"},
		{"a v2 never pruned", "b v2", "", "open v2"},
		{"a v2 never held", "b v2", "", "open v2"},
		{"a v2 never dormant", "b v2", "", "open v2"},
		{"a v2 running", "b v3", "", "open v3"},
		{"a v2 running", "b v2", "v2", "open v2"},
		{"a v2 green;c v2 running sku=b200", "b v2", "", "open v2"},
		{"a v2 green regressed", "b v2", "", "open v2"},
		{"A v2 green regressed", "a v2", "v2", "canary #1"},
		{"A v1 green regressed", "a v2", "", "open v2"},
		{"a v2 green unjudged", "b v2", "", "canary #1"},
		{"a v2 cause=engine refused=--b", "b v2", "", "canary #1"},
		{"a v2 cause=engine refused=--c", "b v2", "", "open v2"},
		{"a n1 green", "b n2", "", "open n1"},
		{"a n2 green", "b n2", "", "open n2"},
		{"a n-gone green", "b n2", "", "open n2"},
		{"a n1 merged", "b n2", "n1", "open n1"},
		{"a n1 merged", "b n2", "", "open n2"},
		{"b n1 closed=newer-nightly;a n1 green", "b n2", "", "open n2"}, // It has had its try.

		{"a v1 green;c v1 green", "b v2", "", "sku-limit h200"},
		{"a v1 green;c v1 green sku=b200;d v1 green sku=b300", "b v2", "", "budget "},
	} {
		l := ledger(strings.FieldsFunc(c.pulls, func(r rune) bool { return r == ';' })...)
		a := l.Admit(wanted(strings.Split(c.change, ",")...), Limits{MaxOpen: 3, MaxPerSKU: 2, Canary: true, NightlyInterval: 7 * 24 * time.Hour, now: today}, Base{
			Has:    func(image, _ string) bool { return image == c.inBase },
			Model:  strings.ToLower,
			Passes: func(key, flag string) bool { return flag == "--"+key },
			Usable: func(_ bump.Target, image string) bool { return image != "n-gone" },
		})
		got := string(a.Reason) + " " + a.WaitsFor
		if a.Action == Open {
			got = "open " + strings.Join(lists.Map(a.Targets, func(t bump.Target) string { return t.To }), ",")
		}
		if got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestReplacementsGoFirst(t *testing.T) {
	l := ledger("b v1 closed=reached", "c v1 running", "d v1 closed=pruned", "d v2 closed")
	replaced := *l.Open[0]
	replaced.Open, replaced.Marker.Closed = false, reason.NewerRelease
	l = l.With(replaced)
	if got := l.Turns([]bump.Change{wanted("a v3"), wanted("b v3"), wanted("c v3"), wanted("d v3")}); !slices.Equal(got, []int{2, 0, 1, 3}) || len(l.Open) > 0 {
		t.Errorf("the order is %v", got)
	}
}

func TestOtherPeoplesWorkIsInTheWay(t *testing.T) {
	l := ledger("a v2 running")
	l.Others = []github.Pull{{Number: 7, Branch: "imagebump/b-v2", Local: true}, {Number: 8, Branch: "imagebump/c-v2"}}
	heads := map[string]git.Commit{"imagebump/d-v2": {}, "imagebump/e-v2": {Ours: true}}
	for change, want := range map[string]string{"a v2": "other-pr#1", "b v2": "other-pr#7", "c v2": "", "d v2": "human-commits", "e v2": "", "f v2": "other-pr#9"} {
		if d, blocked := l.InTheWay(wanted(change), heads, map[string]int{"f": 9}); string(d.Reason)+d.WaitsFor != want || blocked != (want != "") {
			t.Errorf("%s gives %+v", change, d)
		}
	}
}

func TestLeftovers(t *testing.T) {
	l, old := ledger("a v2 running", "b v2 closed", "c v2 closed=pruned"), git.Commit{Ours: true, Time: today.Add(-25 * time.Hour)}
	for _, c := range []struct {
		branch string
		head   git.Commit
		want   bool
	}{
		{"imagebump/a-v2", old, false}, {"imagebump/b-v2", old, false}, {"imagebump/c-v2", git.Commit{Ours: true, Time: today}, true},
		{"imagebump/d-v2", old, true}, {"imagebump/d-v2", git.Commit{Ours: true, Time: today.Add(-24 * time.Hour)}, false},
		{"imagebump/d-v2", git.Commit{}, false}, {"topic", old, false},
	} {
		if l.IsLeftover(c.branch, c.head, today) != c.want {
			t.Errorf("%+v is wrong", c)
		}
	}
}

func TestWhatCountsAsASweep(t *testing.T) {
	limits := Limits{MaxOpen: 9, MaxPerSKU: 9, MaxSweeps: new(1)}
	for facts, busy := range map[string]bool{"running": true, "unreadable": true, "never": true, "never dormant": false, "never unlabelled": false, "green": false, "cause=cluster": false} {
		l := ledger("a v1 "+facts, "b v1 cause=cluster")
		opening, retry := l.Admit(wanted("c v2"), limits, Base{}), l.WithinBudget(l.Open[1], Because(Retry, reason.ClusterFault), limits)
		if (opening.Reason == reason.SweepLimit) != busy || (retry.Reason == reason.SweepLimit) != busy {
			t.Errorf("beside one that is %s: %s, and %s", facts, opening.Reason, retry.Reason)
		}
	}
}
