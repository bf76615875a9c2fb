package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/imagebump/imagebump/internal/lists"
)

// A Pull is a pull request.
type Pull struct {
	Number           int
	URL, Title, Body string
	Author           string
	Branch, Head     string
	Base, BaseCommit string
	Local            bool // Its branch is in the repository itself, not in a fork.
	Open, Draft      bool
	Merged           bool
	Mergeable        *bool // Nil in lists, and while GitHub computes it.
	Labels           []string
	Created, Updated time.Time
	Closed           time.Time
}

func (c *Threads) pull(p pullJSON) Pull {
	return Pull{
		Number: p.Number, URL: p.URL, Title: p.Title, Body: p.Body, Author: p.User.Login,
		Branch: p.Head.Ref, Head: p.Head.SHA, Base: p.Base.Ref, BaseCommit: p.Base.SHA,
		Local: strings.EqualFold(p.Head.Repo.FullName, c.owner+"/"+c.name),
		Open:  p.State == "open", Draft: p.Draft, Merged: p.Merged || !p.MergedAt.IsZero(), Mergeable: p.Mergeable,
		Labels:  lists.Map(p.Labels, func(l labelJSON) string { return l.Name }),
		Created: p.Created, Updated: p.Updated, Closed: p.Closed,
	}
}

func (c *Threads) list(ctx context.Context, query string) ([]Pull, error) {
	pulls, err := list[pullJSON](ctx, c.connection, "listing pull requests", "pulls?"+query)
	return lists.Map(pulls, c.pull), err
}

// Pull reads one afresh.
func (c *Threads) Pull(ctx context.Context, number int) (Pull, error) {
	what := fmt.Sprintf("reading pull request %d", number)
	var p pullJSON
	if _, err := c.do(ctx, http.MethodGet, fmt.Sprint("pulls/", number), nil, &p); err != nil {
		return Pull{}, explain(what, err)
	}
	if p.Number != number {
		return Pull{}, doubtful(what)
	}
	return c.pull(p), nil
}

// Create opens a pull request, or returns the one that its branch already has.
func (c *Threads) Create(ctx context.Context, draft Pull) (created Pull, err error) {
	exists := func() (found bool, err error) {
		created, err = c.OpenFrom(ctx, draft.Branch)
		return created.Open, err
	}
	err = c.write(ctx, "creating the pull request", func() error {
		var p pullJSON
		_, err := c.do(ctx, http.MethodPost, "pulls", github.NewPullRequest{
			Title: &draft.Title, Head: &draft.Branch, Base: &draft.Base, Body: &draft.Body, Draft: &draft.Draft,
		}, &p)
		if err == nil && p.Number == 0 {
			return errors.New("the answer names no pull request")
		}
		created = c.pull(p)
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
func (c *Threads) Edit(ctx context.Context, p Pull) error {
	edit := github.IssueRequest{Title: &p.Title, Body: &p.Body}
	if !p.Open {
		edit.State = new("closed")
	}
	return c.write(ctx, fmt.Sprintf("editing pull request %d", p.Number), func() error {
		_, err := c.do(ctx, http.MethodPatch, fmt.Sprint("pulls/", p.Number), edit, nil)
		return err
	}, func() (bool, error) {
		now, err := c.Pull(ctx, p.Number)
		return now.Body == p.Body && (p.Open || !now.Open), err
	})
}

// Commits returns the hashes of a pull request's commits, oldest first.
func (c *Threads) Commits(ctx context.Context, number int) ([]string, error) {
	commits, err := list[branchJSON](ctx, c.connection, fmt.Sprintf("listing the commits of pull request %d", number), fmt.Sprintf("pulls/%d/commits", number))
	return lists.Map(commits, func(commit branchJSON) string { return commit.SHA }), err
}

// RequestReviews asks people, and teams spelt organisation/team. Teams take a
// permission of their own, so their refusal must not cost the people's.
func (c *Threads) RequestReviews(ctx context.Context, number int, reviewers []string) error {
	var people, teams []string
	for _, reviewer := range reviewers {
		reviewer = strings.TrimPrefix(reviewer, "@")
		if _, team, ok := strings.Cut(reviewer, "/"); ok {
			teams = append(teams, team)
		} else {
			people = append(people, reviewer)
		}
	}
	ask := func(request github.ReviewersRequest) error {
		if len(request.Reviewers)+len(request.TeamReviewers) == 0 {
			return nil
		}
		return c.write(ctx, "requesting reviews", func() error {
			_, err := c.do(ctx, http.MethodPost, fmt.Sprintf("pulls/%d/requested_reviewers", number), request, nil)
			return err
		}, func() (bool, error) { return false, nil }) // Asking twice is harmless.
	}
	peopleErr, teamsErr := ask(github.ReviewersRequest{Reviewers: people}), ask(github.ReviewersRequest{TeamReviewers: teams})
	if teamsErr != nil {
		teamsErr = fmt.Errorf("%w; to ask a team, the App needs read access to members, and its workflow the line `permission-members: read`", teamsErr)
	}
	return errors.Join(peopleErr, teamsErr)
}

// OpenPulls returns the open pull requests, oldest first. In that order a new one
// cannot shift the pages while they are read.
func (c *Threads) OpenPulls(ctx context.Context) ([]Pull, error) {
	pulls, err := c.list(ctx, "state=open&sort=created&direction=asc")
	slices.SortStableFunc(pulls, func(a, b Pull) int { return a.Number - b.Number })
	return pulls, err
}

// Latest returns one page of the "open" or the "closed" pull requests, the last
// updated first, and whether more follow.
func (c *Threads) Latest(ctx context.Context, state string, page int) ([]Pull, bool, error) {
	const what = "listing pull requests"
	var pulls []pullJSON
	resp, err := c.do(ctx, http.MethodGet, pageOf("pulls?sort=updated&direction=desc&state="+state, page), nil, &pulls)
	switch {
	case err != nil:
		return nil, false, explain(what, err)
	case pulls == nil:
		return nil, false, doubtful(what)
	}
	return lists.Map(pulls, c.pull), hasNext(resp), nil
}

// From returns the pull requests of a branch that are "open", "closed" or "all".
func (c *Threads) From(ctx context.Context, branch, state string) ([]Pull, error) {
	pulls, err := c.list(ctx, "state="+state+"&head="+url.QueryEscape(c.owner+":"+branch))
	return lists.Where(pulls, func(p Pull) bool { return p.Local && p.Branch == branch }), err // Gitea ignores the filter.
}

// OpenFrom returns the open pull request of a branch, or the zero Pull.
func (c *Threads) OpenFrom(ctx context.Context, branch string) (Pull, error) {
	pulls, err := c.From(ctx, branch, "open")
	open, _ := lists.Find(pulls, func(p Pull) bool { return p.Open })
	return open, err
}
