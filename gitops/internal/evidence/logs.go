package evidence

import (
	"cmp"
	"context"

	"github.com/imagebump/imagebump/gitops/internal/diagnosis"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/snapshot"
	"github.com/imagebump/imagebump/internal/base/forge"
	"github.com/imagebump/imagebump/internal/base/lists"
	"github.com/imagebump/imagebump/internal/base/secret"
	"github.com/imagebump/imagebump/internal/base/text"
)

// Diagnose takes the cause from our comment on this attempt, and failing that from the logs.
func (r Reader) Diagnose(ctx context.Context, p snapshot.Pull, failed []forge.Check) (*snapshot.Failure, error) {
	attempt := marker.Attempt{Run: p.Run.ID, Number: p.Run.Attempt}
	for _, check := range failed {
		attempt.Job = max(attempt.Job, check.ID)
	}
	said := p.Comments[marker.KindDiagnosis]
	isOfAttempt := said.Attempt.Is(attempt) && cmp.Or(said.Head, p.Swept) == p.Swept
	isOfFirstRelease := said.Attempt == marker.Attempt{} && said.Head == "" && p.Run.Attempt <= 1 && !p.HumanCommits
	if said.Stands() && (isOfAttempt || isOfFirstRelease || p.ChecksGone) {
		told := diagnosis.Diagnosis{Diagnosis: text.Diagnosis{Cause: said.Cause}, Signature: said.Signature, Line: said.Line, Flags: said.Flags}
		return &snapshot.Failure{Diagnosis: told, Attempt: attempt, Told: true, NoRetry: said.NoRetry}, nil
	}
	found, err := r.readLogs(ctx, failed)
	if err != nil {
		return nil, err
	}
	return &snapshot.Failure{Diagnosis: *found, Attempt: attempt}, nil
}

func (r Reader) readLogs(ctx context.Context, failed []forge.Check) (*diagnosis.Diagnosis, error) {
	const jobsRead = 3
	var jobs []text.Job
	var logs []string
	for _, check := range lists.First(failed, jobsRead) {
		if check.ID == 0 { // A commit status has no log.
			jobs, logs = append(jobs, text.Job{Name: check.Name, URL: check.URL, NoLog: true}), append(logs, "")
			continue
		}
		log, err := r.Forge.Log(ctx, check.ID)
		// A log that has expired, or that the token may not read, will not come later either.
		if err != nil && !forge.IsLasting(err) {
			return nil, err
		}
		jobs, logs = append(jobs, text.Job{Name: check.Name, URL: check.URL, NoLog: err != nil}), append(logs, secret.Guard{}.Hide(secret.Mask(log, r.Token)))
	}
	d := diagnosis.Find(r.Policy.Signatures, jobs, logs)
	d.Failed, d.Line = len(failed), text.Quoted(d.Line)
	return &d, nil
}
