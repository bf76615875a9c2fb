// Package job joins the parts into what each command does: files → recipes →
// plan → changes → actions. It prints nothing.
package job

import (
	"io"
	"log/slog"
	"time"

	"github.com/imagebump/imagebump/internal/clock"
	"github.com/imagebump/imagebump/registry"
)

// A Job is the settings that all commands share. It keeps nothing between calls.
type Job struct {
	Dir                  string
	ConfigPath           string   // Empty for the repository's own.
	Include              []string // Beside the config's.
	Registry             registry.Options
	SourceURL            string // Where the engines' repositories lie, or "off".
	ModelURL, ModelToken string // The model hub, or "off".
	CacheDir             string // Empty for none.
	GitHub               GitHub
	Log                  *slog.Logger
	Clock                clock.Clock // The machine's when nil.

	Progress         io.Writer // Of slow fetches; may be nil.
	Watched          bool      // That is a terminal.
	needsNoPins      bool
	trustsCachedTags bool // The source's newest tags do not matter.
}

// Now is the time on the job's clock.
func (j Job) Now() time.Time { return clock.OrSystem(j.Clock).Now() }

// A Failure is the fault of something outside: a look-up, a write or a token.
// Every other error of this package is a fault of the usage, the config or the input.
type Failure struct{ Err error }

func (f Failure) Error() string { return f.Err.Error() }
func (f Failure) Unwrap() error { return f.Err }

func failure(err error) error {
	if err == nil {
		return nil
	}
	return Failure{err}
}
