// Package gitops makes a repository's branches and pull requests match the
// changes that are wanted, without wasting a sweep or losing a person's work.
//
// [Open] fetches the base branch. [Repo.Reconcile] then observes the repository,
// decides on a list of steps in a pure function, and applies them; a dry run is
// that list. GitHub is the only store: a marker in each body records its
// targets, and a trailer marks each commit.
//
// The package knows nothing of recipes. A [Source] answers for them.
package gitops
