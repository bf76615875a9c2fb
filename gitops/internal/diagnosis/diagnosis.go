// Package diagnosis finds the cause of a failed sweep in the logs of its jobs.
package diagnosis

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/base/text"
)

// A Cause says whose fault a failure is. The empty one is unknown.
type Cause string

// The causes.
const (
	Cluster Cause = "cluster"
	Image   Cause = "image"
	Engine  Cause = "engine"
)

// A Signature is a line of a job's log that gives a failure away.
type Signature struct {
	Pattern *regexp.Regexp
	Cause   Cause
	Advice  text.Phrase // Empty for the cause's own.
}

// A Diagnosis is why a sweep failed.
type Diagnosis struct {
	text.Diagnosis
	Signature string // The pattern that matched.
}

const linesShown = 3

var logNoise = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;]*[A-Za-z]`)

// Find takes the first signature that any of the logs has, trying the user's
// own before the built-in ones. There is one log for each job.
func Find(own []Signature, jobs []text.Job, logs []string) Diagnosis {
	d := Diagnosis{Diagnosis: text.Diagnosis{Jobs: slices.Clone(jobs)}}
	for _, s := range slices.Concat(own, signatures) {
		for i, log := range logs {
			d.Jobs[i].Lines = matchingLines(s.Pattern, log)
			if len(d.Jobs[i].Lines) > 0 {
				d.Cause, d.Signature, d.Advice = string(s.Cause), s.Pattern.String(), s.Advice
			}
		}
		if d.Cause != "" {
			break
		}
	}
	return d
}

func matchingLines(pattern *regexp.Regexp, log string) (lines []string) {
	for line := range strings.Lines(log) {
		if !pattern.MatchString(strings.TrimRight(line, "\r\n")) {
			continue
		}
		line = strings.TrimSpace(logNoise.ReplaceAllString(line, ""))
		if at := pattern.FindStringIndex(line); at != nil && at[0] > 200 { // The comment shows only a line's start.
			line = "…" + strings.ToValidUTF8(line[at[0]-100:], "")
		}
		lines = append(lines, line)
		if len(lines) == linesShown {
			break
		}
	}
	return lines
}
