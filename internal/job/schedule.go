package job

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// A Schedule is a cron expression that is known to fire.
type Schedule struct {
	times cron.Schedule
	zone  *time.Location
}

// ParseSchedule reads five cron fields, or a descriptor such as @daily. The zone is the
// expression's CRON_TZ= prefix, or else the named one, or else the machine's.
func ParseSchedule(expression, zone string, now time.Time) (Schedule, error) {
	s, err := parse(strings.Fields(expression), zone, now)
	if err != nil {
		return s, fmt.Errorf("the schedule %q is not usable: %w; write minute, hour, day, month and weekday (0 to 6), as in '0 7 * * 6'", expression, err)
	}
	return s, nil
}

func parse(fields []string, zone string, now time.Time) (s Schedule, err error) {
	// The library panics on some of these prefixes, so it never sees one.
	for len(fields) > 0 && (strings.HasPrefix(fields[0], "TZ=") || strings.HasPrefix(fields[0], "CRON_TZ=")) {
		if _, zone, _ = strings.Cut(fields[0], "="); zone == "" {
			return s, errors.New("its time zone is empty")
		}
		fields = fields[1:]
	}
	if s.zone = time.Local; zone != "" {
		if s.zone, err = time.LoadLocation(zone); err != nil {
			return s, fmt.Errorf("the time zone %q is unknown (use a name such as Asia/Shanghai)", zone)
		}
	}
	if len(fields) == 2 && fields[0] == "@every" { // The library would make it one second.
		if d, err := time.ParseDuration(fields[1]); err == nil && d < time.Second {
			return s, errors.New("its interval is under a second")
		}
	}
	if s.times, err = cron.ParseStandard(strings.Join(fields, " ")); err == nil && s.Next(now).IsZero() {
		err = errors.New("it never fires")
	}
	return s, err
}

// Next returns the first run after a time.
func (s Schedule) Next(after time.Time) time.Time { return s.times.Next(after.In(s.zone)) }
