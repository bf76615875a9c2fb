package bumper

import "time"

// Status is the outcome for one recipe.
type Status string

// The statuses of a recipe.
const (
	StatusUpdate  Status = "update"  // A proven newer image, in scope.
	StatusCurrent Status = "current" // Nothing newer exists.
	StatusHeld    Status = "held"    // A rule keeps the pin.
	StatusSkipped Status = "skipped" // Not a tracked image.
	StatusUnknown Status = "unknown" // A look-up failed.
)

// The reasons of a Result. The manual explains each.
const (
	reasonNewerRelease = "newer-release"
	reasonNewerNightly = "newer-nightly"
	reasonNewerDigest  = "newer-digest"
	reasonRequested    = "requested"
	reasonUpToDate     = "up-to-date"
	reasonUntracked    = "untracked"
	reasonLookupFailed = "lookup-failed"

	reasonOptIn             = "opt-in"
	reasonHold              = "hold"
	reasonUnknownRunner     = "unknown-runner"
	reasonCustomBuild       = "custom-build"
	reasonFloatingTag       = "floating-tag"
	reasonTooNew            = "too-new"
	reasonLineEnded         = "line-ended"
	reasonNoPlatform        = "no-platform"
	reasonNoVariant         = "no-variant"
	reasonWrongGPU          = "wrong-gpu"
	reasonManifestMissing   = "manifest-missing"
	reasonUnordered         = "unordered"
	reasonCompanionMissing  = "companion-missing"
	reasonCompanionMismatch = "companion-mismatch"
	reasonCompanionInvalid  = "companion-invalid"
	reasonTogether          = "together"
	reasonSharedAnchor      = "shared-anchor"
	reasonSharedCompanion   = "shared-companion"
	reasonUneditable        = "uneditable"

	reasonTagNotFound = "tag-not-found"
	reasonOtherKind   = "other-kind"
	reasonDowngrade   = "downgrade"
)

// A Result is what was found for one recipe.
type Result struct {
	Key     string `json:"key"`
	File    string `json:"file"`
	Line    int    `json:"line"` // Of the image.
	Runner  string `json:"runner"`
	SKU     string `json:"sku"`
	Family  string `json:"family"`
	Status  Status `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Current string `json:"current"`
	// Target is the image that the recipe moves to, or that waits while it is held.
	Target  string    `json:"target,omitempty"`
	Digest  string    `json:"digest,omitempty"`
	Pushed  time.Time `json:"pushed,omitzero"`
	Missing bool      `json:"missing"` // The pinned digest, or without one the tag, is gone from the registry.
}

func (s *subject) result() Result {
	r := Result{
		Key: s.Key, File: s.File.Path, Line: s.Node.Line, Runner: s.Runner, SKU: s.SKU, Family: s.Family,
		Status: s.status, Reason: s.reason, Message: s.message, Current: s.Image.String(), Missing: s.missing,
	}
	if t := s.target; t != nil {
		r.Target, r.Digest, r.Pushed = s.reference(t).String(), t.image.Digest, t.image.Pushed
	}
	return r
}

func (s *subject) current(message string) verdict {
	if s.missing {
		message = "the pin is gone from the registry, and " + message + "; choose a tag with imagebump bump"
	}
	return verdict{status: StatusCurrent, reason: reasonUpToDate, message: message}
}
