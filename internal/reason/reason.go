// Package reason has the codes that say why something happens or does not. They
// appear in the JSON and in markers, so none is ever renamed.
package reason

import (
	"slices"
)

// A Code is one reason. The manual explains each.
type Code string

// Why a pin moves, or needs nothing.
const (
	NewerRelease Code = "newer-release"
	NewerNightly Code = "newer-nightly"
	NewerDigest  Code = "newer-digest"
	Graduated    Code = "graduated"
	Requested    Code = "requested"
	UpToDate     Code = "up-to-date"
	Untracked    Code = "untracked"
	LookupFailed Code = "lookup-failed"
)

// Why a pin is held.
const (
	OptIn             Code = "opt-in"
	Hold              Code = "hold"
	UnknownRunner     Code = "unknown-runner"
	CustomBuild       Code = "custom-build"
	FloatingTag       Code = "floating-tag"
	TooNew            Code = "too-new"
	LineEnded         Code = "line-ended"
	NoPlatform        Code = "no-platform"
	NoVariant         Code = "no-variant"
	WrongGPU          Code = "wrong-gpu"
	ManifestMissing   Code = "manifest-missing"
	Unordered         Code = "unordered"
	CompanionMissing  Code = "companion-missing"
	CompanionMismatch Code = "companion-mismatch"
	CompanionInvalid  Code = "companion-invalid"
	SharedAnchor      Code = "shared-anchor"
	SharedCompanion   Code = "shared-companion"
	Together          Code = "together"
	DeadSibling       Code = "dead-sibling"
	Uneditable        Code = "uneditable"
	FlagRejected      Code = "flag-rejected"
	ModelUnsupported  Code = "model-unsupported"
	GPUUnsupported    Code = "gpu-unsupported"
	DriverTooOld      Code = "driver-too-old"
	PackageMissing    Code = "package-missing"
	PatchedEngine     Code = "patched-engine"
	NotChecked        Code = "not-checked"
	ArgumentsRejected Code = "arguments-rejected"
	FlagCaptured      Code = "flag-captured"
	GPUsTooFew        Code = "gpus-too-few"
	VariableClash     Code = "variable-clash"
	TagNotFound       Code = "tag-not-found"
	OtherKind         Code = "other-kind"
	Downgrade         Code = "downgrade"
)

// The kinds of note, beside those that can also hold a pin.
const (
	FlagRenamed       Code = "flag-renamed"
	FlagDropped       Code = "flag-dropped"
	SharedMemory      Code = "shared-memory"
	MetricGone        Code = "metric-gone"
	FlagDeprecated    Code = "flag-deprecated"
	VariableUnread    Code = "variable-unread"
	SettingIgnored    Code = "setting-ignored"
	DefaultChanged    Code = "default-changed"
	DependencyChanged Code = "dependency-changed"
	NotRead           Code = "not-read"
	OldTag            Code = "old-tag"
	Dynamo            Code = "dynamo"
	InRelease         Code = "in-release"
)

// The further rules of a check.
const (
	WrongPlatform      Code = "wrong-platform"
	StaleDigest        Code = "stale-digest"
	Unverified         Code = "unverified"
	Variant            Code = "variant"
	NotBilingual       Code = "not-bilingual"
	ChangelogMissing   Code = "changelog-missing"
	ChangelogInvalid   Code = "changelog-invalid"
	ChangelogRewritten Code = "changelog-rewritten"
	ChangelogMisplaced Code = "changelog-misplaced"
	PRLink             Code = "pr-link"
)

// Why something is done about a pull request, or nothing.
const (
	NewerImage      Code = "newer-image"
	Exists          Code = "exists"
	Unknown         Code = "unknown"
	Filtered        Code = "filtered"
	HumanCommits    Code = "human-commits"
	Reopened        Code = "reopened"
	LabelRemoved    Code = "label-removed"
	Unfinished      Code = "unfinished"
	Conflict        Code = "conflict"
	LostRace        Code = "lost-race"
	Overtaken       Code = "overtaken"
	SweepRunning    Code = "sweep-running"
	SweepUnreadable Code = "sweep-unreadable"
	SweepGreen      Code = "sweep-green"
	ClusterFault    Code = "cluster-fault"
	SweepExpired    Code = "sweep-expired"
	SweepStopped    Code = "sweep-stopped"
	SweepFailed     Code = "sweep-failed"
	NeverSwept      Code = "never-swept"
	Reached         Code = "reached"
	RecipeGone      Code = "recipe-gone"
	Pruned          Code = "pruned"
	MarkerLost      Code = "marker-lost"
	Refused         Code = "refused"
)

// Why a pull request does not open yet.
const (
	Declined     Code = "declined"
	Expired      Code = "expired"
	NoPermission Code = "no-permission"
	Resting      Code = "resting"
	Canary       Code = "canary"
	Budget       Code = "budget"
	SKULimit     Code = "sku-limit"
	SweepLimit   Code = "sweep-limit"
	Schedule     Code = "schedule"
	ClusterBusy  Code = "cluster-busy"
	Paused       Code = "paused"
	Ticked       Code = "ticked"
	OpenPR       Code = "open-pr"
	OtherPR      Code = "other-pr"
)

// YieldsToBox reports whether a box on the dashboard ends this wait.
func YieldsToBox(wait Code) bool {
	return slices.Contains([]Code{Budget, SKULimit, SweepLimit, Canary, Schedule, ClusterBusy, Declined, Expired, Resting}, wait)
}
