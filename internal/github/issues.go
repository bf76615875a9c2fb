package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/imagebump/imagebump/internal/lists"
)

// A Post is an issue or a comment.
type Post struct {
	ID        int64 // Of a comment.
	Number    int   // Of an issue.
	URL, Body string
	Author    string
	Updated   time.Time
	Closed    bool
	Stranger  bool // Its author is neither an app nor a collaborator.
}

// Login returns the token's user, or "" for a token that has none, such as an App's.
func (c *Threads) Login(ctx context.Context) string {
	var user userJSON
	if req, err := c.api.NewRequest(http.MethodGet, "user", nil); err == nil {
		_, _ = c.api.Do(ctx, req, &user) // A refusal means that there is none.
	}
	return user.Login
}

// Comments returns the comments of a pull request.
func (c *Threads) Comments(ctx context.Context, number int) ([]Post, error) {
	comments, err := list[postJSON](ctx, c.connection, fmt.Sprintf("listing the comments of pull request %d", number), fmt.Sprintf("issues/%d/comments", number))
	return lists.Map(comments, postJSON.post), err
}

// Comment posts a comment on a pull request.
func (c *Threads) Comment(ctx context.Context, number int, body string) error {
	return c.write(ctx, fmt.Sprintf("commenting on pull request %d", number), func() error {
		_, err := c.do(ctx, http.MethodPost, fmt.Sprintf("issues/%d/comments", number), github.IssueComment{Body: &body}, nil)
		return err
	}, func() (bool, error) {
		comments, err := c.Comments(ctx, number)
		return slices.ContainsFunc(comments, func(p Post) bool { return p.Body == body }), err
	})
}

// EditComment replaces the text of a comment.
func (c *Threads) EditComment(ctx context.Context, id int64, body string) error {
	return c.write(ctx, fmt.Sprintf("editing comment %d", id), func() error {
		_, err := c.do(ctx, http.MethodPatch, fmt.Sprint("issues/comments/", id), github.IssueComment{Body: &body}, nil)
		return err
	}, func() (bool, error) { return false, nil }) // To repeat it does no harm.
}

// DeleteComment removes a comment, unless somebody else has been quicker.
func (c *Threads) DeleteComment(ctx context.Context, id int64) error {
	err := c.write(ctx, fmt.Sprintf("deleting comment %d", id), func() error {
		_, err := c.do(ctx, http.MethodDelete, fmt.Sprint("issues/comments/", id), nil, nil)
		return err
	}, func() (bool, error) { return false, nil })
	if Status(err) == http.StatusNotFound {
		return nil
	}
	return err
}

// Issues returns the open issues that are no pull requests, oldest first.
func (c *Threads) Issues(ctx context.Context) ([]Post, error) {
	return c.FindIssues(ctx, nil)
}

// FindIssues returns the wanted issues of the first page that has any. With nil, it returns all.
func (c *Threads) FindIssues(ctx context.Context, wanted func(Post) bool) (found []Post, err error) {
	_, err = all("listing issues", func(page int) (issues []postJSON, resp *github.Response, err error) {
		resp, err = c.do(ctx, http.MethodGet, pageOf("issues?state=open&sort=created&direction=asc", page), nil, &issues)
		for _, issue := range issues {
			if issue.Pull == nil && (wanted == nil || wanted(issue.post())) {
				found = append(found, issue.post())
			}
		}
		if wanted != nil && len(found) > 0 {
			issues = issues[:0] // An empty page ends the list.
		}
		return issues, resp, err
	})
	slices.SortFunc(found, func(a, b Post) int { return a.Number - b.Number })
	return found, err
}

// LatestClosedIssues returns those among the hundred threads that were closed or touched last, newest first.
func (c *Threads) LatestClosedIssues(ctx context.Context) ([]Post, error) {
	var issues []postJSON
	_, err := c.do(ctx, http.MethodGet, pageOf("issues?state=closed&sort=updated&direction=desc", 1), nil, &issues)
	if err != nil {
		return nil, explain("listing closed issues", err)
	}
	return lists.Map(lists.Where(issues, func(issue postJSON) bool { return issue.Pull == nil }), postJSON.post), nil
}

// ReopenIssue opens an issue again, with a new body.
func (c *Threads) ReopenIssue(ctx context.Context, number int, body string) error {
	return c.write(ctx, fmt.Sprintf("reopening issue %d", number), func() error {
		_, err := c.do(ctx, http.MethodPatch, fmt.Sprint("issues/", number), &github.IssueRequest{State: new("open"), Body: &body}, nil)
		return err
	}, func() (bool, error) { return false, nil }) // To repeat it does no harm.
}

// CreateIssue opens an issue.
func (c *Threads) CreateIssue(ctx context.Context, title, body string) (created Post, err error) {
	err = c.write(ctx, "creating an issue", func() error {
		var answer postJSON
		_, err := c.do(ctx, http.MethodPost, "issues", github.IssueRequest{Title: &title, Body: &body}, &answer)
		created = answer.post()
		return err
	}, func() (bool, error) {
		issues, err := c.Issues(ctx)
		i := slices.IndexFunc(issues, func(p Post) bool { return p.Body == body })
		if i >= 0 {
			created = issues[i]
		}
		return i >= 0, err
	})
	return created, err
}

// EditIssue replaces an issue's body.
func (c *Threads) EditIssue(ctx context.Context, number int, body string) error {
	return c.editIssue(ctx, number, &github.IssueRequest{Body: &body})
}

// CloseIssue closes an issue.
func (c *Threads) CloseIssue(ctx context.Context, number int) error {
	return c.editIssue(ctx, number, &github.IssueRequest{State: new("closed")})
}

func (c *Threads) editIssue(ctx context.Context, number int, edit *github.IssueRequest) error {
	return c.write(ctx, fmt.Sprintf("editing issue %d", number), func() error {
		_, err := c.do(ctx, http.MethodPatch, fmt.Sprint("issues/", number), edit, nil)
		return err
	}, func() (bool, error) {
		issues, err := c.Issues(ctx)
		i := slices.IndexFunc(issues, func(p Post) bool { return p.Number == number })
		return i < 0 || edit.Body != nil && issues[i].Body == *edit.Body, err
	})
}

func (p postJSON) post() Post {
	strangers := []string{"NONE", "CONTRIBUTOR", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR", "MANNEQUIN"}
	return Post{
		ID: p.ID, Number: p.Number, URL: p.URL, Body: p.Body, Author: p.User.Login, Updated: p.Updated, Closed: p.State == "closed",
		Stranger: p.User.Type != "Bot" && slices.Contains(strangers, p.Association),
	}
}
