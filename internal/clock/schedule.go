package clock

import (
	"errors"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // For machines that have no time zones.

	"github.com/robfig/cron/v3"
)

// A Schedule is cron patterns of the minutes in which sweeps may start. An empty one allows all.
type Schedule []string

// Allows reports whether a pattern has the minute of a time. Patterns are in UTC unless they name a zone.
func (s Schedule) Allows(now time.Time) bool {
	minute := now.UTC().Truncate(time.Minute)
	return len(s) == 0 || slices.ContainsFunc(s, func(pattern string) bool {
		times, err := ParseCron(pattern)
		return err == nil && times.Next(minute.Add(-time.Second)).Equal(minute)
	})
}

// ParseCron reads five fields, after an optional CRON_TZ=zone.
func ParseCron(pattern string) (cron.Schedule, error) {
	if !strings.Contains(pattern, " ") { // The parser panics on a zone alone.
		return nil, errors.New("it needs five fields")
	}
	return cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).Parse(pattern)
}
