package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
)

type bumpOptions struct {
	job.Bump
	yes bool
}

func newBump(a *app) *cobra.Command {
	var o bumpOptions
	cmd := &cobra.Command{
		Use:   "bump <engine> <target> [filter…]",
		Short: "Take pins to an image of your choice",
		Long: `Bump moves the pins of an engine (vllm, sglang, or the name of a configured
image) with the same proofs as run. It shows the plan and asks first.

The target is one of:
  a version   v0.25.0 or 0.25.0; the variant is chosen for each runner
  a full tag  used as written
  latest      the newest release
  nightly     the newest immutable nightly of each pin's stream

` + filterHelp,
		Example: `  imagebump bump vllm v0.25.0 kimik2.5 b200,b300
  imagebump bump sglang latest mi355x --variant rocm720 --dry-run
  imagebump bump vllm nightly dsv4-fp4-mi355x-vllm-agentic-mtp --local --yes`,
		Args:      takes(2, math.MaxInt, "an engine and a target, as in: imagebump bump vllm v0.25.0"),
		ValidArgs: engine.Engines,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Engine, o.Target, o.Filter = args[0], args[1], args[2:]
			return a.bump(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&o.DryRun, "dry-run", false, "stop after the plan")
	flags.BoolVar(&o.Local, "local", false, "edit the work tree instead of opening pull requests")
	flags.BoolVar(&o.OnePR, "one-pr", false, "put all families into one pull request")
	flags.BoolVar(&o.Exact, "exact", false, "take a bare version as a full tag")
	flags.BoolVar(&o.Digest, "digest", false, "pin the target's digest too")
	flags.StringVar(&o.Variant, "variant", "", "switch to the toolkit line of this `token`, such as rocm720 or cu130")
	flags.BoolVar(&o.OverridePins, "override-pins", false, "also move pins on hold, on a custom or floating tag, or on another kind of tag")
	flags.BoolVar(&o.AllowDowngrade, "allow-downgrade", false, "allow going back to an older image")
	flags.BoolVar(&o.SkipPreflight, "skip-preflight", false, "also move pins whose flags the target rejects, or that patch the engine")
	flags.BoolVar(&o.DropRejected, "drop-rejected", false, "drop the flags that the target rejects, even if they did something")
	flags.BoolVar(&o.Alongside, "alongside", false, "open a pull request even where somebody else's changes the same image")
	a.addGitHubFlags(cmd)
	return cmd
}

var errDeclined = errors.New("declined")

func (a *app) bump(ctx context.Context, o bumpOptions) error {
	if !o.Local {
		if err := a.readCredentials(); err != nil {
			return err
		}
	}
	view := render.Bump
	o.Confirm = func(plan job.Result) error {
		view = render.Opened
		to, printer := a.stdout, a.printer(a.stdout)
		if printer.Format == render.JSON || !o.yes && a.interactive && !to.terminal { // The plan goes where the question does.
			to, printer = a.stderr, a.printer(a.stderr)
			printer.Format = render.Table
		}
		fmt.Fprintln(to, printer.Result(plan, render.Bump, nil))
		if o.yes {
			return nil
		}
		return a.ask(ctx)
	}
	result, err := o.Do(ctx, a.job)
	if errors.Is(err, errDeclined) {
		fmt.Fprintln(a.stderr, "Nothing was written.")
		return nil
	}
	if !result.Applied {
		view = render.Bump
	}
	return a.show(result, view, err)
}

func (a *app) ask(ctx context.Context) error {
	if !a.interactive {
		return errors.New("there is no terminal to ask on, so nothing was written; add --yes to go ahead, or --dry-run to see the plan only")
	}
	fmt.Fprint(a.stderr, "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() { // A read cannot be cancelled, and Ctrl-C must not wait for one.
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return ctx.Err()
	case answer := <-answers:
		if !slices.Contains([]string{"y", "yes"}, answer) {
			return errDeclined
		}
		return nil
	}
}
