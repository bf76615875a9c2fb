package job

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/github"
	"github.com/imagebump/imagebump/internal/lists"
)

func examineGitHub(ctx context.Context, j Job, policy gitops.Policy, ours sample, tokenKind string) []Examination {
	t, err := j.target(ctx)
	if err == nil && t.app != nil {
		t.Token, err = t.app.Token(ctx, t.Repository)
	}
	if err != nil {
		return []Examination{broken("token", err)}
	}
	client, err := github.Connect(ctx, github.Options{API: t.API, Log: t.Log, Clock: t.Clock}, t.Repository, t.Token)
	if err != nil {
		return []Examination{broken("token", err)}
	}
	lines := []Examination{examineToken(t, client, tokenKind), examineGit(ctx, t)}
	closed, _, err := client.Latest(ctx, "closed", 1)
	merged := lists.First(lists.Where(closed, func(p github.Pull) bool { return p.Merged }), 10)
	commit := cmp.Or(t.Base, client.DefaultBranch)
	if len(merged) > 0 {
		commit = merged[0].Head
	}
	_, issuesErr := client.Issues(ctx)
	_, checksErr := client.Checks(ctx, commit)
	_, runsErr := client.Runs(ctx, commit)
	_, statusesErr := client.Statuses(ctx, commit)
	switch err := cmp.Or(err, issuesErr, checksErr, runsErr); {
	case err != nil:
		lines = append(lines, broken("access", err))
	case client.JobsOnly:
		lines = append(lines, Examination{"access", Doubtful, "the token may not read check runs, so only the jobs of Actions count", "if other apps check pull requests, use a GitHub App's token"})
	case statusesErr != nil:
		lines = append(lines, Examination{"access", Doubtful, "the token may not read commit statuses, so a failing one goes unseen", "give it read access to them"})
	default:
		lines = append(lines, healthy("access", "the token reads pull requests, issues, checks and actions"))
	}
	lines = append(lines, examineRules(ctx, client, cmp.Or(t.Base, client.DefaultBranch), ours))
	if policy.SweepLabel != "" {
		lines = append(lines, examineLabel(ctx, client, policy.SweepLabel), examineJobs(ctx, client, policy, merged))
	}
	return lines
}

func examineToken(t target, client *github.Client, kind string) Examination {
	const cure = "use a GitHub App's token or a personal access token"
	switch {
	case kind == "workflow":
		return Examination{"token", Broken, "it is the workflow's own GITHUB_TOKEN, whose pushes and labels start no workflow", cure}
	case t.app != nil:
		return healthy("token", "a GitHub App's, for %s", t.Repository)
	case strings.HasPrefix(t.Token, "ghs_") && kind == "":
		return Examination{"token", Doubtful, "it is an App's or a workflow's own, and a workflow's own starts no other workflow", "if it is GITHUB_TOKEN, " + cure}
	case strings.HasPrefix(t.Token, "ghs_"):
		return healthy("token", "a GitHub App's, for %s", t.Repository)
	case client.MayPush != nil && !*client.MayPush:
		return Examination{"token", Broken, "its user may not push to " + t.Repository, "give that user write access"}
	}
	return healthy("token", "a personal one, for %s", t.Repository)
}

func examineGit(ctx context.Context, t target) Examination {
	repo, err := gitops.Open(ctx, t.Options)
	if err != nil {
		return broken("git", err)
	}
	defer repo.Close()
	if repo.HasBranch(ctx, "imagebump") {
		return Examination{"git", Broken, "a branch named imagebump exists, so git can make none beneath that name", "rename or delete it"}
	}
	return healthy("git", "the base branch can be fetched from origin")
}

func examineLabel(ctx context.Context, client *github.Client, label string) Examination {
	switch err := client.FindLabel(ctx, label); {
	case github.Status(err) == http.StatusNotFound:
		return Examination{"label", Broken, "the repository has no label " + label, "set sweep.label to the label that starts a sweep, or to off"}
	case err != nil:
		return broken("label", err)
	}
	return healthy("label", "%s exists", label)
}

func examineJobs(ctx context.Context, client *github.Client, policy gitops.Policy, merged []github.Pull) Examination {
	var seen []string
	for _, p := range merged {
		checks, err := client.Checks(ctx, p.Head)
		if err != nil {
			return broken("jobs", err)
		}
		for _, check := range checks {
			if policy.IsJob(check.Name) {
				return healthy("jobs", "sweep.jobs matches %q of #%d", check.Name, p.Number)
			}
			seen = lists.Add(seen, check.Name)
		}
	}
	if len(seen) == 0 {
		return Examination{"jobs", Doubtful, "no recently merged pull request has checks to compare sweep.jobs with", "run the doctor again after the first sweep"}
	}
	return Examination{"jobs", Doubtful, "sweep.jobs matches no job of recently merged pull requests, which have " + strings.Join(lists.First(seen, 5), ", "),
		"set sweep.jobs to how the names of the sweep's jobs begin"}
}
