// Package bumper decides which recipes should move to which image, and writes
// the edits and the text that would move them.
//
// [Load] reads a tree of recipes. [Tree.Plan] makes the scheduled choice,
// [Tree.Bump] a person's, and [Check] judges a change that somebody else made.
// The package has no network, clock or disk of its own: it asks a [Registry],
// is told the time, and returns new file contents for its caller to write.
package bumper
