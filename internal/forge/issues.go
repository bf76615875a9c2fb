package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/google/go-github/v62/github"
)

// A Post is an issue or a comment.
type Post struct {
	Number    int // Of an issue.
	URL, Body string
	Author    string
	Stranger  bool // Its author is neither an app nor a collaborator.
}

func isStranger(user *github.User, association string) bool {
	strangers := []string{"NONE", "CONTRIBUTOR", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR", "MANNEQUIN"}
	return user.GetType() != "Bot" && slices.Contains(strangers, association)
}

// Login returns the token's user, or "" for a token that has none, such as an App's.
func (c *Client) Login(ctx context.Context) string {
	user, _, _ := c.api.Users.Get(ctx, "")
	return user.GetLogin()
}

// Comments returns the comments of a pull request.
func (c *Client) Comments(ctx context.Context, number int) ([]Post, error) {
	return all(fmt.Sprintf("listing the comments of pull request %d", number), func(page github.ListOptions) ([]Post, *github.Response, error) {
		comments, resp, err := c.api.Issues.ListComments(ctx, c.owner, c.name, number, &github.IssueListCommentsOptions{ListOptions: page})
		return convert(comments, func(i *github.IssueComment) Post {
			return Post{URL: i.GetHTMLURL(), Body: i.GetBody(), Author: i.GetUser().GetLogin(), Stranger: isStranger(i.GetUser(), i.GetAuthorAssociation())}
		}), resp, err
	})
}

// Comment posts a comment on a pull request.
func (c *Client) Comment(ctx context.Context, number int, body string) error {
	return c.write(ctx, fmt.Sprintf("commenting on pull request %d", number), func() error {
		_, _, err := c.api.Issues.CreateComment(ctx, c.owner, c.name, number, &github.IssueComment{Body: &body})
		return err
	}, func() (bool, error) {
		comments, err := c.Comments(ctx, number)
		return slices.ContainsFunc(comments, func(p Post) bool { return p.Body == body }), err
	})
}

// An issue is read without go-github's type, which fails on Gitea's "repository".
type issue struct {
	Number      int          `json:"number"`
	URL         string       `json:"html_url"`
	Body        string       `json:"body"`
	User        *github.User `json:"user"`
	Association string       `json:"author_association"`
	Pull        *struct{}    `json:"pull_request"`
}

func (i issue) post() Post {
	return Post{i.Number, i.URL, i.Body, i.User.GetLogin(), isStranger(i.User, i.Association)}
}

// Issues returns the open issues that are no pull requests, oldest first.
func (c *Client) Issues(ctx context.Context) ([]Post, error) {
	issues, err := all("listing issues", func(page github.ListOptions) (issues []issue, resp *github.Response, err error) {
		path := fmt.Sprintf("issues?state=open&sort=created&direction=asc&page=%d&per_page=%d", page.Page, page.PerPage)
		resp, err = c.do(ctx, http.MethodGet, path, nil, &issues)
		return issues, resp, err
	})
	posts := convert(slices.DeleteFunc(issues, func(i issue) bool { return i.Pull != nil }), issue.post)
	slices.SortFunc(posts, func(a, b Post) int { return a.Number - b.Number })
	return posts, err
}

// CreateIssue opens an issue.
func (c *Client) CreateIssue(ctx context.Context, title, body string) (created Post, err error) {
	err = c.write(ctx, "creating an issue", func() error {
		var answer issue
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
func (c *Client) EditIssue(ctx context.Context, number int, body string) error {
	return c.editIssue(ctx, number, &github.IssueRequest{Body: &body})
}

// CloseIssue closes an issue.
func (c *Client) CloseIssue(ctx context.Context, number int) error {
	return c.editIssue(ctx, number, &github.IssueRequest{State: new("closed")})
}

func (c *Client) editIssue(ctx context.Context, number int, edit *github.IssueRequest) error {
	return c.write(ctx, fmt.Sprintf("editing issue %d", number), func() error {
		_, err := c.do(ctx, http.MethodPatch, fmt.Sprint("issues/", number), edit, nil)
		return err
	}, func() (bool, error) {
		issues, err := c.Issues(ctx)
		i := slices.IndexFunc(issues, func(p Post) bool { return p.Number == number })
		return i < 0 || edit.Body != nil && issues[i].Body == *edit.Body, err
	})
}
