package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/imagebump/imagebump/internal/lists"
)

// HasLabel ignores letter case, as GitHub does.
func (p Pull) HasLabel(name string) bool {
	return slices.ContainsFunc(p.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// AddLabels puts labels on a pull request. go-github would send a bare array,
// which GitHub's schema and Gitea refuse.
func (c *Threads) AddLabels(ctx context.Context, number int, labels ...string) error {
	body := struct {
		Labels []string `json:"labels"`
	}{labels}
	return c.write(ctx, fmt.Sprintf("labelling pull request %d", number), func() error {
		_, err := c.do(ctx, http.MethodPost, fmt.Sprintf("issues/%d/labels", number), body, nil)
		return err
	}, func() (bool, error) {
		now, err := c.Pull(ctx, number)
		return !slices.ContainsFunc(labels, func(label string) bool { return !now.HasLabel(label) }), err
	})
}

// RemoveLabel takes one label off a pull request, and touches no other.
func (c *Threads) RemoveLabel(ctx context.Context, number int, label string) error {
	return c.write(ctx, fmt.Sprintf("unlabelling pull request %d", number), func() error {
		_, err := c.do(ctx, http.MethodDelete, fmt.Sprintf("issues/%d/labels/%s", number, url.PathEscape(label)), nil, nil)
		return err
	}, func() (bool, error) {
		now, err := c.Pull(ctx, number)
		return !now.HasLabel(label), err
	})
}

// FindLabel fails unless the repository has a label.
func (c *Threads) FindLabel(ctx context.Context, label string) error {
	_, err := c.do(ctx, http.MethodGet, "labels/"+url.PathEscape(label), nil, nil)
	return explain("reading the label "+label, err)
}

// An Event is something that was done to a pull request.
type Event struct {
	Kind, Label, Actor string
	At                 time.Time
	ByBot              bool
}

// The kinds of event that we read.
const (
	Labelled   = "labeled"
	Unlabelled = "unlabeled"
	Reopened   = "reopened"
	Closed     = "closed"
)

// Events returns a pull request's events of those kinds, oldest first.
func (c *Threads) Events(ctx context.Context, number int) ([]Event, error) {
	events, err := list[eventJSON](ctx, c.connection, fmt.Sprintf("listing the events of pull request %d", number), fmt.Sprintf("issues/%d/events", number))
	events = lists.Where(events, func(e eventJSON) bool {
		return slices.Contains([]string{Labelled, Unlabelled, Reopened, Closed}, e.Event)
	})
	return lists.Map(events, func(e eventJSON) Event {
		return Event{Kind: e.Event, Label: e.Label.Name, Actor: e.Actor.Login, At: e.At, ByBot: e.Actor.Type == "Bot"}
	}), err
}
