package forge

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// HasLabel ignores letter case, as GitHub does.
func (p Pull) HasLabel(name string) bool {
	return slices.ContainsFunc(p.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// AddLabels puts labels on a pull request.
func (c *Client) AddLabels(ctx context.Context, number int, labels ...string) error {
	return c.writeLabels(ctx, http.MethodPost, number, labels, func(now Pull) bool {
		return !slices.ContainsFunc(labels, func(label string) bool { return !now.HasLabel(label) })
	})
}

// RemoveLabel takes a label off a pull request that was just read.
func (c *Client) RemoveLabel(ctx context.Context, p Pull, label string) error {
	rest := slices.DeleteFunc(append([]string{}, p.Labels...), func(other string) bool { return strings.EqualFold(other, label) })
	if len(rest) == 0 {
		return c.writeLabels(ctx, http.MethodDelete, p.Number, nil, func(now Pull) bool { return !now.HasLabel(label) })
	}
	return c.writeLabels(ctx, http.MethodPut, p.Number, rest, func(now Pull) bool { return !now.HasLabel(label) })
}

// writeLabels builds its own request: go-github sends a bare array, which
// GitHub's schema and Gitea refuse.
func (c *Client) writeLabels(ctx context.Context, method string, number int, labels []string, done func(Pull) bool) error {
	type body struct {
		Labels []string `json:"labels"`
	}
	return c.write(ctx, fmt.Sprintf("labelling pull request %d", number), func() error {
		var err error
		if path := fmt.Sprintf("issues/%d/labels", number); labels == nil {
			_, err = c.do(ctx, method, path, nil, nil)
		} else {
			_, err = c.do(ctx, method, path, body{labels}, nil)
		}
		return err
	}, func() (bool, error) {
		now, err := c.Pull(ctx, number)
		return done(now), err
	})
}

// A LabelEvent is a label being put on or taken off.
type LabelEvent struct {
	Added bool
	Actor string
	At    time.Time
}

// LabelEvents returns the history of one label, oldest first.
func (c *Client) LabelEvents(ctx context.Context, number int, label string) ([]LabelEvent, error) {
	events, err := list[eventJSON](ctx, c, fmt.Sprintf("listing the events of pull request %d", number), fmt.Sprintf("issues/%d/events", number))
	var history []LabelEvent
	for _, e := range events {
		if strings.EqualFold(e.Label.Name, label) && (e.Event == "labeled" || e.Event == "unlabeled") {
			history = append(history, LabelEvent{e.Event == "labeled", e.Actor.Login, e.At})
		}
	}
	return history, err
}
