package job

import (
	"cmp"
	"context"
	"fmt"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/git"
	"github.com/imagebump/imagebump/internal/text"
)

// A Check is what is known of the pull request to judge.
type Check struct {
	Bases       []string // Names of the base; the first that the checkout has counts.
	Number      int
	Title, Body *string
}

// Do judges the work tree against its merge base. The config is the base's,
// so that a change cannot switch off its own gate.
func (c Check) Do(ctx context.Context, j Job) ([]bumper.Finding, error) {
	head, err := j.folder(ctx)
	if err != nil {
		return nil, err
	}
	checkout, err := git.OpenCheckout(ctx, j.Dir)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	tip, fork, err := baseTrees(ctx, checkout, c.Bases)
	if err != nil {
		return nil, err
	}
	settings, err := j.readBaseConfig(checkout, head, tip)
	if err != nil {
		return nil, fmt.Errorf("the base's config: %w", err)
	}
	reg, err := j.newRegistry()
	if err != nil {
		return nil, err
	}
	done, err := j.withSource(&settings.Rules, reg)
	if err != nil {
		return nil, err
	}
	defer done()
	proposal := bumper.Proposal{Base: fork, Head: checkout.AsCommitted(ctx), Number: c.Number, Title: c.Title, Body: c.Body}
	proposal.Repository, _ = j.GitHub.repository(ctx, checkout) // Without one, a link is judged by its number alone.
	if c.Number != 0 && proposal.Repository != "" {
		proposal.URL = fmt.Sprintf("%s/%s/pull/%d", j.GitHub.server(), proposal.Repository, c.Number)
	}
	findings, err := bumper.Check(ctx, reg, settings.Rules, proposal)
	if errs := Errors(findings); errs > 0 {
		err = cmp.Or(err, failure(fmt.Errorf("the check found %s", text.Count(errs, "error"))))
	}
	return findings, err
}

// Errors counts the findings that fail a check.
func Errors(findings []bumper.Finding) (n int) {
	for _, f := range findings {
		if f.Severity == bumper.SeverityError {
			n++
		}
	}
	return n
}

// baseTrees returns the files of the base's tip, and of the commit where HEAD left it.
func baseTrees(ctx context.Context, checkout *git.Checkout, names []string) (tip, fork *git.Tree, err error) {
	const cure = "in Actions, check out with fetch-depth: 0"
	for _, name := range names {
		base, err := checkout.Resolve(ctx, name)
		if err != nil {
			continue
		}
		common, err := checkout.MergeBase(ctx, base, "HEAD")
		if err != nil {
			return nil, nil, fmt.Errorf("the checkout has no commit that HEAD and %s share; run git fetch --unshallow, or %s", name, cure)
		}
		if tip, err = checkout.Tree(ctx, base); err == nil {
			fork, err = checkout.Tree(ctx, common)
		}
		return tip, fork, err
	}
	return nil, nil, fmt.Errorf("the base %q is not in the checkout; check --base and fetch it, or %s", names[0], cure)
}
