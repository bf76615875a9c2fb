package observe

import (
	"cmp"
	"context"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/verdict"
)

// Diagnose takes the cause from our comment on this attempt, and failing that from the logs.
func (r EvidenceReader) Diagnose(ctx context.Context, p decide.Pull, failed []github.Check) (*decide.Failure, error) {
	attempt := marker.Attempt{Run: p.Run.ID, Number: p.Run.Attempt}
	for _, check := range failed {
		attempt.Job = max(attempt.Job, check.ID)
	}
	said := p.Comments[marker.KindDiagnosis]
	isOfAttempt := said.Attempt.Is(attempt) && cmp.Or(said.Head, p.Swept) == p.Swept
	isOfFirstRelease := said.Attempt == marker.Attempt{} && said.Head == "" && p.Run.Attempt <= 1 && !p.HumanCommits
	if said.Stands() && (isOfAttempt || isOfFirstRelease || p.ChecksGone) {
		return &decide.Failure{Diagnosis: diagnosisIn(said), Attempt: attempt, Told: true, NoRetry: said.NoRetry}, nil
	}
	found, err := r.readLogs(ctx, failed)
	if err != nil {
		return nil, err
	}
	return &decide.Failure{Diagnosis: *found, Attempt: attempt}, nil
}

func diagnosisIn(said marker.Comment) verdict.Diagnosis {
	return verdict.Diagnosis{FailureComment: verdict.FailureComment{Cause: said.Cause}, Signature: said.Signature, Line: said.Line, Flags: said.Flags}
}

func (r EvidenceReader) readLogs(ctx context.Context, failed []github.Check) (*verdict.Diagnosis, error) {
	const jobsRead = 3
	var jobs []verdict.FailedJob
	var logs []string
	for _, check := range lists.First(failed, jobsRead) {
		if check.ID == 0 { // A commit status has no log.
			jobs, logs = append(jobs, verdict.FailedJob{Name: check.Name, URL: check.URL, NoLog: true}), append(logs, "")
			continue
		}
		log, err := r.Forge.Log(ctx, check.ID)
		// A log that has expired, or that the token may not read, will not come later either.
		if err != nil && !github.IsLasting(err) {
			return nil, err
		}
		jobs, logs = append(jobs, verdict.FailedJob{Name: check.Name, URL: check.URL, NoLog: err != nil}), append(logs, secret.Guard{}.Hide(secret.Mask(log, r.Token)))
	}
	d := verdict.Diagnose(r.Policy.Signatures, jobs, logs)
	d.Failed, d.Line = len(failed), verdict.Quoted(d.Line)
	return &d, nil
}
