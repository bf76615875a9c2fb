package decide

import (
	"fmt"
	"time"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/git"
)

// A Snapshot has what every run needs, and the answers to the questions so far.
// The rest costs requests, so it is read only when a decision turns on it.
type Snapshot struct {
	Now         time.Time
	Base, Scope string // The branch, and the folder.
	Ledger      *Ledger
	Pulls       []Pull                // Ours that were open at the start, as they were observed.
	Heads       map[string]git.Commit // By branch.

	ClosedRead bool
	Claims     *Answer[map[string]int] // The pull request of somebody else that changes each key. Nil until asked.
	Queued     *Answer[int]            // How many workflow runs wait. Nil until asked.
	Closers    map[int]error           // The pull requests whose closer could not be read.
	Usable     map[bump.Target]bool
	Retargeted map[string]Answer[bump.Change] // By [Name] of the targets.
	Confirmed  map[string]bool                // By [Name] of an opening's targets.
	Refuted    map[int]error                  // Why a wanted change, by its place, rests on a false list.
}

// An Answer is a value, or why it could not be had.
type Answer[T any] struct {
	Value T
	Err   error
}

// Name is the same for equal lists of targets.
func Name(targets []bump.Target) string { return fmt.Sprint(targets) }

// A Question asks for a fact that a snapshot lacks.
type Question struct {
	Topic  Topic
	Change bump.Change // Its targets are what Usable and Retarget are about.
	Place  int         // Of the wanted change, for Doubts.
	Closed Entry       // For Closer.
}

// A Topic is a kind of question.
type Topic string

// The topics.
const (
	ClosedPulls Topic = "closed"   // Which pull requests were closed lately?
	WhoClosed   Topic = "closer"   // Who closed this one?
	Claims      Topic = "claims"   // Which keys do other people's pull requests change?
	Queue       Topic = "queue"    // How many workflow runs are queued?
	Usable      Topic = "usable"   // Could a target move to this other nightly?
	Retarget    Topic = "retarget" // What is the change for exactly these targets?
	Doubts      Topic = "doubts"   // Do the lists on which this opening rests stand a second look?
)
