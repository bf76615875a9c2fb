package observe

import (
	"context"
	"slices"

	"github.com/imagebump/imagebump/gitops/internal/decide"
	"github.com/imagebump/imagebump/gitops/internal/marker"
	"github.com/imagebump/imagebump/gitops/internal/sweep"
	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/verdict"
)

// cureFor returns what has mended another pull request that failed as this one has, or nil. Our comment
// remembers it, since the other is soon merged. Whatever cannot be read now is tried again by the next run.
func (r pullReader) cureFor(ctx context.Context, p decide.Pull, others []decide.Pull) *decide.Cure {
	if p.Failure == nil || p.MarkerLost || p.Unknown || p.Filtered {
		return nil
	}
	if said := p.Comments[marker.KindMend]; said.Exists() {
		if said.Head != p.Swept {
			said.Tuning = ""
		}
		return &decide.Cure{Mend: bump.Mend{Tuning: said.Tuning}, Number: said.MendedIn, IsTold: true}
	}
	for _, other := range others {
		if mend := r.mendOf(ctx, other, p.Failure.Diagnosis); mend.Diff != "" {
			if !r.canTune(ctx, p, mend.Tuning) {
				mend.Tuning = ""
			}
			return &decide.Cure{Mend: mend, Number: other.Number}
		}
	}
	return nil
}

// mendOf is zero unless a person's commit has turned a pull request green that had failed in this way.
func (r pullReader) mendOf(ctx context.Context, p decide.Pull, failure verdict.Diagnosis) bump.Mend {
	if !p.HumanCommits || p.Sweep != sweep.Green {
		return bump.Mend{}
	}
	comments, err := r.Comments(ctx, p.Pull)
	said := comments[marker.KindDiagnosis]
	if err != nil || said.Head == p.Head || verdict.Cause(said.Cause) == verdict.Cluster || !failure.IsLike(diagnosisIn(said)) {
		return bump.Mend{}
	}
	before, after, err := r.Sides(ctx, p.Pull)
	if err != nil {
		return bump.Mend{}
	}
	return r.job.Source.Mend(before, after, p.Marker.Targets)
}

func (r pullReader) canTune(ctx context.Context, p decide.Pull, tuning bump.Tuning) bool {
	if tuning == "" || p.HumanCommits || slices.ContainsFunc(p.Remaining, func(t bump.Target) bool { return t.Tuning != "" }) {
		return false
	}
	_, err := r.job.Source.Retarget(ctx, lists.Map(p.Remaining, tuning.Of))
	return err == nil
}
