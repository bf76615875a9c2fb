package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// A Pull is a pull request.
type Pull struct {
	Number           int
	URL, Title, Body string
	Author           string
	Branch, Head     string
	Base             string
	Local            bool // Its branch is in the repository itself, not in a fork.
	Open, Draft      bool
	Merged           bool
	Mergeable        *bool // Nil in lists, and while GitHub computes it.
	Labels           []string
	Created, Updated time.Time
	Closed           time.Time
}

func (c *Client) pull(p *github.PullRequest) Pull {
	return Pull{
		Number: p.GetNumber(), URL: p.GetHTMLURL(), Title: p.GetTitle(), Body: p.GetBody(), Author: p.GetUser().GetLogin(),
		Branch: p.GetHead().GetRef(), Head: p.GetHead().GetSHA(), Base: p.GetBase().GetRef(),
		Local: strings.EqualFold(p.GetHead().GetRepo().GetFullName(), c.owner+"/"+c.name),
		Open:  p.GetState() == "open", Draft: p.GetDraft(), Merged: p.GetMerged() || p.MergedAt != nil, Mergeable: p.Mergeable,
		Labels:  convert(p.Labels, (*github.Label).GetName),
		Created: p.GetCreatedAt().Time, Updated: p.GetUpdatedAt().Time, Closed: p.GetClosedAt().Time,
	}
}

// Pulls returns every pull request, open or not, oldest first. In that order a
// new one cannot shift the pages while they are read.
func (c *Client) Pulls(ctx context.Context) ([]Pull, error) {
	pulls, err := c.list(ctx, github.PullRequestListOptions{State: "all", Sort: "created", Direction: "asc"})
	slices.SortStableFunc(pulls, func(a, b Pull) int { return a.Number - b.Number })
	return slices.CompactFunc(pulls, func(a, b Pull) bool { return a.Number == b.Number }), err
}

func (c *Client) list(ctx context.Context, options github.PullRequestListOptions) ([]Pull, error) {
	return all("listing pull requests", func(page github.ListOptions) ([]Pull, *github.Response, error) {
		options.ListOptions = page
		pulls, resp, err := c.api.PullRequests.List(ctx, c.owner, c.name, &options)
		return convert(pulls, c.pull), resp, err
	})
}

// Pull reads one afresh.
func (c *Client) Pull(ctx context.Context, number int) (Pull, error) {
	p, _, err := c.api.PullRequests.Get(ctx, c.owner, c.name, number)
	if err != nil {
		return Pull{}, explain(fmt.Sprintf("reading pull request %d", number), err)
	}
	return c.pull(p), nil
}

// OpenFrom returns the open pull request of a branch, or the zero Pull.
func (c *Client) OpenFrom(ctx context.Context, branch string) (Pull, error) {
	pulls, err := c.list(ctx, github.PullRequestListOptions{State: "open", Head: c.owner + ":" + branch})
	for _, p := range pulls { // Gitea ignores the filter.
		if p.Local && p.Branch == branch {
			return p, err
		}
	}
	return Pull{}, err
}

// Create opens a pull request, or returns the one that its branch already has.
func (c *Client) Create(ctx context.Context, draft Pull) (created Pull, err error) {
	exists := func() (found bool, err error) {
		created, err = c.OpenFrom(ctx, draft.Branch)
		return created.Open, err
	}
	err = c.write(ctx, "creating the pull request", func() error {
		p, _, err := c.api.PullRequests.Create(ctx, c.owner, c.name, &github.NewPullRequest{
			Title: &draft.Title, Head: &draft.Branch, Base: &draft.Base, Body: &draft.Body, Draft: &draft.Draft,
		})
		if err == nil {
			created = c.pull(p)
		}
		return err
	}, exists)
	if status := Status(err); status == http.StatusUnprocessableEntity || status == http.StatusConflict {
		if found, _ := exists(); found {
			return created, nil
		}
	}
	return created, err
}

// Edit sets the title, body and state in one write. It never reopens.
func (c *Client) Edit(ctx context.Context, p Pull) error {
	edit := &github.PullRequest{Title: &p.Title, Body: &p.Body}
	if !p.Open {
		edit.State = new("closed")
	}
	return c.write(ctx, fmt.Sprintf("editing pull request %d", p.Number), func() error {
		_, _, err := c.api.PullRequests.Edit(ctx, c.owner, c.name, p.Number, edit)
		return err
	}, func() (bool, error) {
		now, err := c.Pull(ctx, p.Number)
		return now.Body == p.Body && (p.Open || !now.Open), err
	})
}

// Commits returns the hashes of a pull request's commits, oldest first.
func (c *Client) Commits(ctx context.Context, number int) ([]string, error) {
	return all(fmt.Sprintf("listing the commits of pull request %d", number), func(page github.ListOptions) ([]string, *github.Response, error) {
		commits, resp, err := c.api.PullRequests.ListCommits(ctx, c.owner, c.name, number, &page)
		return convert(commits, (*github.RepositoryCommit).GetSHA), resp, err
	})
}

// RequestReviews asks people, and teams spelt organisation/team.
func (c *Client) RequestReviews(ctx context.Context, number int, reviewers []string) error {
	var request github.ReviewersRequest
	for _, reviewer := range reviewers {
		reviewer = strings.TrimPrefix(reviewer, "@")
		if _, team, ok := strings.Cut(reviewer, "/"); ok {
			request.TeamReviewers = append(request.TeamReviewers, team)
		} else {
			request.Reviewers = append(request.Reviewers, reviewer)
		}
	}
	return c.write(ctx, "requesting reviews", func() error {
		_, _, err := c.api.PullRequests.RequestReviewers(ctx, c.owner, c.name, number, request)
		return err
	}, func() (bool, error) { return false, nil }) // Asking twice is harmless.
}
