// Package imagebump does what the command of that name does, for other programs:
// from a folder and its config to a plan, and from a plan to pull requests.
package imagebump

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/registry"
)

// A Project is a checkout of a repository that pins images. Only Dir is required.
type Project struct {
	Dir        string
	ConfigFile string   // In place of the repository's own.
	Include    []string // Opt-in kinds beside the config's: "agentic", "multinode", "atom", "trtllm".

	Registry   registry.Options
	ModelURL   string // The model hub: Hugging Face's when empty, or "off".
	ModelToken string // May be empty.
	SourceURL  string // Where the engines' git repositories lie: https://github.com when empty, "builtin" or "off".
	CacheDir   string // For what is read of them; empty for none.
	GitHub     GitHub
	Log        *slog.Logger
}

// GitHub says where pull requests go, and as whom.
type GitHub struct {
	Token      string
	Repository string // owner/name; from the checkout's origin when empty.
	Base       string // The default branch when empty.
	APIURL     string // https://api.github.com when empty.
}

// A Report is what was found, and what was done about it or would be.
type Report struct {
	Pins         []bumper.Result
	PullRequests []gitops.Outcome
	Files        []bumper.File // Only from [Project.Plan].
}

// Plan plans the work tree for the pins that match the filter. It needs no token
// and writes nothing. If a look-up failed, the report comes with an error.
func (p Project) Plan(ctx context.Context, filter ...string) (Report, error) {
	return report(job.Report{Filter: filter, WithFiles: true}.Do(ctx, p.job()))
}

// Run plans the tip of the base branch, opens the pull requests that the config
// allows, and looks after the open ones. One failure stops no other pull request,
// so a report may come with an error.
func (p Project) Run(ctx context.Context, filter ...string) (Report, error) {
	return report(job.Run{Filter: filter}.Do(ctx, p.job()))
}

// Bump opens the pull requests of a request. It shows confirm the plan first,
// and goes ahead with exactly that unless confirm returns an error.
func (p Project) Bump(ctx context.Context, request bumper.Request, confirm func(Report) error) (Report, error) {
	return report(job.Bump{Request: request, Confirm: func(plan job.Result) error {
		shown, _ := report(plan, nil)
		return confirm(shown)
	}}.Do(ctx, p.job()))
}

// Lint judges how the work tree starts the engines. The arguments are paths of files, or terms
// of a filter. It needs no token and writes nothing. An error says that something could not
// be judged; what the engines would refuse is in the findings, by their severity.
func (p Project) Lint(ctx context.Context, arguments ...string) ([]bumper.Finding, error) {
	found, err := job.Lint{Arguments: arguments}.Find(ctx, p.job())
	return found.Findings, cmp.Or(err, found.Failure)
}

func (p Project) job() job.Job {
	return job.Job{
		Dir: p.Dir, ConfigPath: p.ConfigFile, Include: p.Include, Registry: p.Registry, Clock: p.Registry.Clock,
		SourceURL: p.SourceURL, ModelURL: p.ModelURL, ModelToken: p.ModelToken, CacheDir: p.CacheDir,
		GitHub: job.GitHub{Token: p.GitHub.Token, Repository: p.GitHub.Repository, Base: p.GitHub.Base, APIURL: p.GitHub.APIURL},
		Log:    cmp.Or(p.Log, slog.New(slog.DiscardHandler)),
	}
}

func report(r job.Result, err error) (Report, error) {
	return Report{Pins: r.Recipes, PullRequests: r.PullRequests, Files: r.Files}, err
}
