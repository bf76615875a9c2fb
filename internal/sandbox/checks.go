package sandbox

import (
	"maps"
	"net/http"
	"slices"
)

func (c *call) listChecks() {
	if c.NoChecksAPI {
		refuse(c.w, http.StatusForbidden, "Resource not accessible by personal access token")
		return
	}
	checks := c.checkRuns(c.r.PathValue("commit"))
	c.send(http.StatusOK, "check-runs", view{Checks: paged(c, checks), Total: len(checks)})
}

func (c *call) listStatuses() {
	var statuses []checkRun
	for _, p := range c.issues {
		if p.Head != c.r.PathValue("commit") {
			continue
		}
		for i, name := range slices.Sorted(maps.Keys(p.Statuses)) {
			statuses = append(statuses, checkRun{ID: i + 1, Name: name, Conclusion: p.Statuses[name], Run: Run{Started: p.Created}})
		}
	}
	c.send(http.StatusOK, "statuses", view{Checks: paged(c, statuses), Total: len(statuses)})
}

func (c *call) listRules() {
	rules := view{Texts: c.Rules, Patterns: c.Patterns}
	if c.r.PathValue("branch") == Main {
		rules = view{Texts: slices.Concat(c.Rules, c.BaseRules)}
	}
	c.send(http.StatusOK, "rules", rules)
}

func (c *call) showSignatures() {
	if !c.SignedBase {
		refuse(c.w, http.StatusNotFound, "Branch not protected")
		return
	}
	c.send(http.StatusOK, "signatures", view{})
}
