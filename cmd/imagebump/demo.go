package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/render"
	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/demo"
	"github.com/imagebump/imagebump/registry"
)

func newDemo(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run the whole job offline, on built-in local stand-ins",
		Long: `Demo runs the real code on a small made-up recipe repository, against stand-ins
for Docker Hub and GitHub on this machine. It needs only git, and leaves nothing behind.`,
		Example: "  imagebump demo",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			stage, err := demo.Set()
			if err != nil {
				return job.Failure{Err: err}
			}
			return errors.Join(showDemo(cmd.Context(), a, stage), stage.Strike())
		},
	}
}

const standIns = `Docker Hub and GitHub are local stand-ins here, and the recipes and tags are
made up. Nothing leaves this machine. The code that runs is the real one.`

func showDemo(ctx context.Context, a *app, stage *demo.Stage) error {
	j := job.Job{
		Dir: stage.Checkout, SourceURL: stage.Source, ModelURL: stage.URL(sandbox.ModelHub), Include: []string{"multinode"}, Log: a.logger(slog.LevelWarn), Clock: stage.Clock,
		Registry: registry.Options{HubURL: stage.URL(sandbox.HubAPI), RegistryURL: stage.URL(sandbox.RegistryAPI)},
		GitHub:   job.GitHub{Repository: sandbox.Repository, APIURL: stage.URL(sandbox.GitHubAPI), Token: sandbox.Token},
	}
	report, err := job.Report{}.Do(ctx, j)
	if err != nil {
		return err
	}
	first, err := job.Run{}.Do(ctx, j)
	if err != nil {
		return err
	}
	p := a.printer(a.stdout)
	if p.Format == render.JSON {
		fmt.Fprintln(a.stderr, standIns)
		return a.print(p.Result(first, render.Run, nil))
	}
	stage.Requests()
	_, err = job.Run{}.Do(ctx, j)
	writes := slices.DeleteFunc(stage.Requests(), func(r sandbox.Request) bool { return !r.Write })
	pulls := stage.GitHub.Pulls()
	if err != nil || len(pulls) == 0 {
		return cmp.Or(err, errors.New("the demo opened no pull request"))
	}
	pull := pulls[max(slices.IndexFunc(pulls, func(p sandbox.Issue) bool { return strings.Contains(p.Branch, "sglang") }), 0)]
	body, _, _ := strings.Cut(pull.Body, "<!-- imagebump") // GitHub hides the marker too.
	err = a.print(
		standIns, "\n",
		p.Heading("$ imagebump report --include multinode"), p.Result(report, render.Report, nil),
		p.Heading("$ imagebump run --include multinode"), p.Result(first, render.Run, nil),
		p.Heading(fmt.Sprintf("Pull request #%d", pull.Number)), pull.Title, "\n\n",
		"Branch: ", pull.Branch, "\nLabels: ", strings.Join(pull.Labels, ", "), "\n\n", strings.TrimSpace(body), "\n",
		p.Heading("Its diff"), strings.TrimPrefix(p.Diff(stage.GitHub.Diff(pull.Number, "--unified=1")), "\n"),
		p.Heading("The same run again"),
		fmt.Sprintf("It made %d writes.\n", len(writes)),
	)
	return cmp.Or(err, showVerdicts(ctx, a, stage, j, first))
}

// showVerdicts ends two of the sweeps that a run has started.
func showVerdicts(ctx context.Context, a *app, stage *demo.Stage, j job.Job, first job.Result) error {
	opened := lists.Where(first.PullRequests, func(o gitops.Outcome) bool { return o.Number != 0 && strings.Contains(o.Family, "-mi3") })
	if len(opened) < 2 {
		return errors.New("the demo opened too few pull requests")
	}
	if err := stage.EndSweeps(opened[0], opened[1]); err != nil {
		return err
	}
	p := a.printer(a.stdout)
	later, err := job.Run{}.Do(ctx, j)
	if err == nil {
		err = a.print(p.Heading("Hours later, two sweeps are green: $ imagebump run"), p.Result(later, render.Run, nil))
	}
	for _, o := range opened[:2] {
		judged, compareErr := job.Compare{Number: o.Number}.Do(ctx, j)
		if err = cmp.Or(err, compareErr); err == nil {
			err = a.print(p.Heading(fmt.Sprint("$ imagebump compare ", o.Number)), render.Comparison(p, o.Number, judged))
		}
	}
	return cmp.Or(err, a.print("\nTo try your own repository, without a token: imagebump report --dir CHECKOUT\n"))
}
