package lint

import (
	"testing"
)

func TestWhatFollowsFromASeverity(t *testing.T) {
	// Holds the pin, holds its pull request, shows in check, fails check.
	for s, want := range map[Severity][4]bool{
		Note:    {false, false, false, false},
		Warning: {false, false, true, false},
		Wait:    {true, false, false, false},
		Block:   {true, true, true, false},
		Error:   {true, true, true, true},
	} {
		if got := [4]bool{s.HoldsPin(), s.HoldsPull(), s.IsChecked(), s.FailsCheck()}; got != want {
			t.Errorf("severity %d: %v", s, got)
		}
	}
}

func TestTheGraverOfTwoFindingsStays(t *testing.T) {
	for _, order := range [][]Diagnostic{{{Severity: Warning}, {Severity: Error}}, {{Severity: Error}, {Severity: Warning}}} {
		if kept := Distinct(order); len(kept) != 1 || kept[0].Severity != Error {
			t.Errorf("%v leaves %v", order, kept)
		}
	}
}
