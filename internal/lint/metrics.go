package lint

import (
	"cmp"
	"context"
	"fmt"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/text"
)

// metrics finds a query on one that the version lacks, and an earlier one had.
var metrics = Rule{Name: "metrics", TakesAny: true, Judge: func(ctx context.Context, p *Pass) error {
	if len(p.Queries) == 0 || p.Launch != p.Launches[0] { // They are the pin's, and no launch's.
		return nil
	}
	readers, err := p.Version.Readers(ctx)
	if err != nil || len(readers.Metrics) == 0 {
		return err
	}
	before := earlier(ctx, p.Version)
	for _, query := range lists.Where(p.Queries, func(query site.Site) bool { return !readers.Exports(query.Text) }) {
		last := search(before, func(v engine.Version) bool {
			old, err := v.Readers(ctx)
			return err == nil && old.Exports(query.Text)
		})
		if last >= 0 {
			p.Report(Fault{
				Rule: reason.MetricGone, Site: query, Subject: query.Text,
				What:   fmt.Sprintf("has no metric %s, which %s still had", query.Text, before[last].Tag.Name),
				Advice: "this query finds nothing, so " + cmp.Or(cure(successorAmong(readers.Metrics, query.Text), "see whether %s has replaced it"), "change it"),
				Words:  text.MetricGone(query.Text, query.File.Path, query.Line),
			})
		}
	}
	return nil
}}

func successorAmong(metrics []string, lost string) string {
	near, _ := lists.Find(text.Nearest(lost, metrics, 1), func(near string) bool { return text.Distance(lost, near) <= len(lost)/4 })
	return near
}
