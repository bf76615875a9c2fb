package verdict

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/text"
)

// A Cause says whose fault a failure is. The empty one is unknown.
type Cause string

// The causes.
const (
	Cluster   Cause = "cluster"
	Image     Cause = "image"
	Engine    Cause = "engine"
	Changelog Cause = "changelog" // The sweep's setup refused it.
)

// A Signature is a line of a job's log that gives a failure away.
type Signature struct {
	Pattern *regexp.Regexp
	Cause   Cause
	Advice  text.Phrase // Empty for the cause's own.
}

// A Diagnosis is why a sweep failed.
type Diagnosis struct {
	FailureComment
	Signature string   // The pattern that matched.
	Line      string   // The most telling one.
	Flags     []string // Those that the engine refused.
}

const linesShown = 3

var logNoise = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;]*[A-Za-z]`)

// Diagnose takes the first signature that any of the logs has, trying the user's
// own before the built-in ones. There is one log for each job.
func Diagnose(own []Signature, jobs []FailedJob, logs []string) Diagnosis {
	d := Diagnosis{FailureComment: FailureComment{Jobs: slices.Clone(jobs)}}
	for _, s := range slices.Concat(own, signatures) {
		for i, log := range logs {
			d.Jobs[i].Lines = matchingLines(s.Pattern, log)
			if len(d.Jobs[i].Lines) > 0 {
				d.Cause, d.Signature, d.Advice = string(s.Cause), s.Pattern.String(), s.Advice
				d.Line, d.Flags = cmp.Or(d.Line, d.Jobs[i].Lines[0]), lists.Add(d.Flags, refusedFlags(d.Jobs[i].Lines)...)
			}
		}
		if d.Cause != "" {
			return d
		}
	}
	for i, log := range logs {
		d.Jobs[i].FirstError, d.Jobs[i].End = firstError(log), end(log)
		d.Line = cmp.Or(d.Line, tellingLine(d.Jobs[i]))
	}
	return d
}

// saysNothing matches what every failure has in its log.
var saysNothing = regexp.MustCompile(`(?i)Process completed with exit code|Exited with exit code|The operation was canceled`)

func tellingLine(job FailedJob) string {
	if job.FirstError != "" && !saysNothing.MatchString(job.FirstError) {
		return job.FirstError
	}
	for _, line := range slices.Backward(job.End) {
		if !saysNothing.MatchString(line) {
			return line
		}
	}
	return job.FirstError
}

// incidental matches what differs between two logs of one error: paths, numbers, and names with a number.
var incidental = regexp.MustCompile(`\S*/\S*|\b0x[0-9a-f]+\b|\b[0-9a-f]{8,}\b|\d+(\.\d+)?`)

// Fingerprint is the same for the failures of one error. It is empty if the log
// says nothing, or if the bump is not to blame.
func (d Diagnosis) Fingerprint() string {
	if cause := Cause(d.Cause); cause == Cluster || cause == Changelog || saysNothing.MatchString(d.Line) {
		return ""
	}
	return strings.Join(strings.Fields(incidental.ReplaceAllString(d.Line, "")), " ")
}

// IsLike reports whether another sweep has failed in the same way.
func (d Diagnosis) IsLike(other Diagnosis) bool {
	return d.Signature != "" && d.Signature == other.Signature || d.Fingerprint() != "" && d.Fingerprint() == other.Fingerprint()
}

var (
	refusal  = regexp.MustCompile(`(?i)unrecognized arguments:(.*)|ambiguous option: (\S+)|argument (\S+): invalid choice`)
	flagName = regexp.MustCompile(`(?:^|[\s/])(--[A-Za-z][\w-]{0,80})`)
	anError  = regexp.MustCompile(`\b\w*(Error|Exception):|\b(ERROR|FATAL|FAILED)\b|\b(error|fatal):|##\[error\]`)
)

func refusedFlags(lines []string) (flags []string) {
	const most = 20
	for _, line := range lines {
		if m := refusal.FindStringSubmatch(line); m != nil {
			for _, name := range flagName.FindAllStringSubmatch(m[1]+m[2]+m[3], most) {
				flags = append(flags, name[1])
			}
		}
	}
	return flags
}

func tidy(line string) string { return strings.TrimSpace(logNoise.ReplaceAllString(line, "")) }

// firstError passes over the script that Actions or bash prints before running it.
func firstError(log string) string {
	for line := range strings.Lines(log) {
		if anError.MatchString(line) && !strings.Contains(line, "\x1b[36;1m") && !strings.HasPrefix(tidy(line), "+") {
			return tidy(line)
		}
	}
	return ""
}

// end returns the last lines of the step that failed: what follows it only tidies up.
func end(log string) (lines []string) {
	const shown = 10
	if at := strings.Index(log, "##[error]Process completed"); at >= 0 {
		last, _, _ := strings.Cut(log[at:], "\n")
		log = log[:at] + last
	}
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		if line = tidy(line); line != "" {
			lines = slices.Insert(lines, 0, line)
		}
		if len(lines) == shown {
			break
		}
	}
	return lines
}

func matchingLines(pattern *regexp.Regexp, log string) (lines []string) {
	if start, _ := pattern.LiteralPrefix(); !strings.Contains(log, start) {
		return nil
	}
	for line := range strings.Lines(log) {
		if !pattern.MatchString(strings.TrimRight(line, "\r\n")) {
			continue
		}
		line = tidy(line)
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
