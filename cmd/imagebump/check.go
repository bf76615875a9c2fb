package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

type checkOptions struct {
	base, title, bodyFile string
	number                uint
}

func newCheck(a *app) *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check --base REF",
		Short: "Judge a bump that somebody made by hand",
		Long: `Check compares the work tree with its merge base with REF, and judges only what
the change touches. It needs no token, runs nothing from the checkout, and reads
its config from REF. In GitHub Actions the event supplies every flag.`,
		Example: `  imagebump check --base origin/main
  imagebump check --base origin/main --pr 2301 --title "$TITLE" --body-file body.md`,
		Args: takes(0, 0, "no arguments; name the base with --base"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			check, err := describePull(a, o, cmd.Flags())
			if err != nil {
				return err
			}
			findings, err := check.Do(cmd.Context(), a.job)
			if _, failed := errors.AsType[job.Failure](err); err != nil && !failed {
				return err
			}
			summary := render.Findings(render.Printer{Format: render.Markdown}, findings)
			return cmp.Or(a.print(render.Findings(a.printer(a.stdout), findings)), a.tellActionsFindings(cmd.Context(), findings, summary), err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.base, "base", "", "the `ref` that the change is to be merged into")
	flags.UintVar(&o.number, "pr", 0, "the pull request's `number`, which its pr-link must have")
	flags.StringVar(&o.title, "title", "", "the pull request's title")
	flags.StringVar(&o.bodyFile, "body-file", "", "a `file` with the pull request's body")
	return cmd
}

// describePull lets each flag override the event.
func describePull(a *app, o checkOptions, flags *pflag.FlagSet) (job.Check, error) {
	check, err := readEvent(a)
	if err != nil {
		return check, err
	}
	if o.base != "" {
		check.Bases = []string{o.base, "origin/" + o.base}
	}
	if len(check.Bases) == 0 {
		return check, errors.New("check needs a base; add --base origin/main, or run it on a pull_request event")
	}
	check.Number = cmp.Or(int(o.number), check.Number)
	if flags.Changed("title") {
		check.Title = &o.title
	}
	if o.bodyFile != "" {
		body, err := os.ReadFile(o.bodyFile)
		if err != nil {
			return check, fmt.Errorf("reading the body: %w; check --body-file", err)
		}
		check.Body = new(string(body))
	}
	return check, nil
}

// readEvent returns the zero Check outside a pull request's workflow.
func readEvent(a *app) (job.Check, error) {
	path := a.getenv("GITHUB_EVENT_PATH")
	if path == "" {
		return job.Check{}, nil
	}
	var event struct {
		Pull *struct {
			Number      int
			Title, Body string
			Base        struct{ Ref, SHA string }
		} `json:"pull_request"`
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &event)
	}
	if err != nil {
		return job.Check{}, fmt.Errorf("reading the event %s: %w; unset GITHUB_EVENT_PATH outside GitHub Actions", path, err)
	}
	pull := event.Pull
	if pull == nil {
		return job.Check{}, nil
	}
	// The event's commit may be older than the base that GitHub merged into the
	// checkout, and other people's changes would then count as this one's.
	bases := []string{"origin/" + pull.Base.Ref, pull.Base.SHA, pull.Base.Ref}
	return job.Check{Bases: bases, Number: pull.Number, Title: &pull.Title, Body: &pull.Body}, nil
}
