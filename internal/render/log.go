package render

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
)

// Logger writes log records as plain lines, for people.
func Logger(w io.Writer, level slog.Level) *slog.Logger {
	return slog.New(lineHandler{w: w, mu: new(sync.Mutex), level: level})
}

type lineHandler struct {
	w     io.Writer
	mu    *sync.Mutex
	level slog.Level
	attrs []slog.Attr
}

func (h lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h lineHandler) WithGroup(string) slog.Handler                    { return h }

func (h lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

func (h lineHandler) Handle(_ context.Context, record slog.Record) error {
	line := record.Message
	if record.Level >= slog.LevelWarn {
		line = "warning: " + line
	}
	var details []string
	record.AddAttrs(h.attrs...)
	for attr := range record.Attrs {
		details = append(details, attr.Key+": "+attr.Value.String())
	}
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := io.WriteString(h.w, Inert(line)+"\n")
	return err
}
