package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/gitops"
	"github.com/imagebump/imagebump/internal/job"
	"github.com/imagebump/imagebump/internal/render"
	"github.com/imagebump/imagebump/internal/secret"
	"github.com/imagebump/imagebump/internal/text"
)

// tellActionsResult writes the step's summary and outputs.
func (a *app) tellActionsResult(r job.Result, view render.View) error {
	if !a.inActions() {
		return nil
	}
	if view == render.Opened {
		view = render.Bump // The summary has not seen the plan.
	}
	var urls []string
	for _, o := range r.PullRequests {
		if (o.Action == gitops.ActionOpen || o.Action == gitops.ActionFinish) && r.Applied && o.URL != "" {
			urls = append(urls, text.Plain(o.URL))
		}
	}
	outputs := fmt.Sprintf("updates=%d\ncurrent=%d\nheld=%d\nskipped=%d\nunknown=%d\nmissing=%d\nopened=%d\npull-requests=%s\n",
		r.Count(bumper.StatusUpdate), r.Count(bumper.StatusCurrent), r.Count(bumper.StatusHeld), r.Count(bumper.StatusSkipped),
		r.Count(bumper.StatusUnknown), r.DeadPins(), len(urls), strings.Join(urls, " "))
	return a.tellActions(render.Printer{Format: render.Markdown, Verbose: a.verbose}.Result(r, view, nil), outputs)
}

// tellActionsFindings also annotates the lines. The runner reads both streams,
// so a format that a program may parse keeps stdout to itself.
func (a *app) tellActionsFindings(ctx context.Context, findings []bumper.Finding, summary string) error {
	if !a.inActions() {
		return nil
	}
	to := a.stderr
	if a.format == string(render.Table) {
		to = a.stdout
	}
	fmt.Fprint(to, render.Annotations(findings, a.job.Prefix(ctx)))
	errs := job.Errors(findings)
	return a.tellActions(summary, fmt.Sprintf("errors=%d\nwarnings=%d\n", errs, len(findings)-errs))
}

func (a *app) tellActions(summary, outputs string) error {
	const longestSummary = 1_000_000 // GitHub drops one of over 1 MiB.
	return cmp.Or(a.appendTo("GITHUB_STEP_SUMMARY", text.Fit([]string{summary}, longestSummary)), a.appendTo("GITHUB_OUTPUT", outputs))
}

func (a *app) appendTo(variable, content string) error {
	if a.getenv(variable) == "" {
		return nil
	}
	file, err := os.OpenFile(a.getenv(variable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = file.WriteString(secret.Mask(content, a.secrets()...))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return job.Failure{Err: fmt.Errorf("writing to %s: %w; unset it outside GitHub Actions", variable, err)}
	}
	return nil
}
