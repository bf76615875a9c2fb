package gitops

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/forge"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/text"
)

// A Signature is a line of a job's log that gives a failure away.
type Signature struct {
	Pattern *regexp.Regexp
	Cause   string // "cluster", "image" or "engine".
	// Advice replaces the cause's general advice.
	Advice, AdviceZH string
}

const (
	causeCluster = "cluster"
	causeImage   = "image"
	causeEngine  = "engine"
)

// The first that matches names the cause. A bad image also leaves its .sqsh file
// missing, and a crashed engine its port in use, so those two come last.
var signatures = []Signature{
	sign(causeCluster, `enroot-aufs2ovlfs: failed to set capabilities`),
	sign(causeCluster, `No space left on device`),
	sign(causeCluster, `permission denied while trying to connect to the docker (API|daemon)`),
	sign(causeImage, `manifest unknown`),
	sign(causeImage, `no matching manifest`),
	sign(causeImage, `exec format error`),
	sign(causeEngine, `unrecognized arguments`),
	sign(causeEngine, `CUDA out of memory`),
	sign(causeEngine, `HSA_STATUS_ERROR_OUT_OF_RESOURCES`),
	sign(causeEngine, `CUDA_ERROR_ILLEGAL_ADDRESS`),
	sign(causeCluster, `\.sqsh\b.*(no such file|not found|does not exist|missing)|(no such file|not found|does not exist|missing|cannot find).*\.sqsh\b`),
	sign(causeCluster, `Address already in use`),
}

func sign(cause, pattern string) Signature {
	return Signature{Pattern: regexp.MustCompile("(?i)" + pattern), Cause: cause}
}

const (
	jobsRead   = 3
	linesShown = 3
)

// A diagnosis is why a sweep failed.
type diagnosis struct {
	text.Diagnosis
	signature string
	posted    bool
}

var logNoise = regexp.MustCompile(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[0-9;]*[A-Za-z]`)

// match finds the first signature that any of the logs has. There is one log for each job.
func match(known []Signature, jobs []text.Job, logs []string) diagnosis {
	d := diagnosis{Diagnosis: text.Diagnosis{Jobs: slices.Clone(jobs)}}
	for _, s := range known {
		for i, log := range logs {
			for line := range strings.Lines(log) {
				if len(d.Jobs[i].Lines) == linesShown {
					break
				}
				if !s.Pattern.MatchString(strings.TrimRight(line, "\r\n")) {
					continue
				}
				line = strings.TrimSpace(logNoise.ReplaceAllString(line, ""))
				if at := s.Pattern.FindStringIndex(line); at != nil && at[0] > 200 { // The comment shows only a line's start.
					line = "…" + strings.ToValidUTF8(line[at[0]-100:], "")
				}
				d.Jobs[i].Lines = append(d.Jobs[i].Lines, line)
				d.Cause, d.signature, d.Advice = s.Cause, s.Pattern.String(), text.Phrase{EN: s.Advice, ZH: s.AdviceZH}
			}
		}
		if d.Cause != "" {
			break
		}
	}
	return d
}

// readDiagnosis takes it from our comment, and failing that from the logs.
func (r *run) readDiagnosis(ctx context.Context, p *pull, failed []forge.Check) (*diagnosis, error) {
	if m, found, err := r.findComment(ctx, p, kindDiagnosis); err != nil {
		return nil, err
	} else if found {
		return &diagnosis{text.Diagnosis{Cause: m.Cause}, m.Signature, true}, nil
	}
	var jobs []text.Job
	var logs []string
	for _, check := range failed[:min(len(failed), jobsRead)] {
		log, err := r.forge.Log(ctx, check.ID)
		// A log that has expired, or that the token may not read, will not come later either.
		if lasting := []int{http.StatusForbidden, http.StatusNotFound, http.StatusGone}; err != nil && !slices.Contains(lasting, forge.Status(err)) {
			return nil, err
		}
		jobs, logs = append(jobs, text.Job{Name: check.Name, URL: check.URL, NoLog: err != nil}), append(logs, secret.Mask(log, r.token))
	}
	d := match(slices.Concat(r.policy.Signatures, signatures), jobs, logs)
	d.Failed = len(failed)
	return &d, nil
}

// findComment ignores strangers, who could otherwise silence the bot or hold up a canary.
func (r *run) findComment(ctx context.Context, p *pull, kind string) (marker, bool, error) {
	comments, err := r.forge.Comments(ctx, p.Number)
	for _, comment := range comments {
		if m, _ := readMarker(comment.Body); m.Kind == kind && (comment.Author == p.Author || r.trusts(ctx, comment)) {
			return m, true, nil
		}
	}
	return marker{}, false, err
}

func (r *run) postDiagnosis(ctx context.Context, p *pull) error {
	d := p.diagnosis
	if d == nil || d.posted {
		return nil
	}
	if _, found, err := r.findComment(ctx, p, kindDiagnosis); err != nil || found { // Another run may have been quicker.
		return err
	}
	for _, other := range r.observed {
		if other != p && d.signature != "" && other.diagnosis != nil && other.diagnosis.signature == d.signature {
			d.Siblings = append(d.Siblings, other.Number)
		}
	}
	m := marker{Kind: kindDiagnosis, Cause: d.Cause, Signature: d.signature}
	return r.forge.Comment(ctx, p.Number, m.below(d.Sections(r.policy.voice())))
}
