package sandbox

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v4"
)

// A call is one request to the API, with the fields that its body may have.
type call struct {
	*GitHub
	w     http.ResponseWriter
	r     *http.Request
	issue *Issue // The one in the path.
	in    struct {
		Title, Body       *string
		Head, Base, State string
		Draft             bool
		Labels, Reviewers []string
		Teams             []string `json:"team_reviewers"`
	}
}

func (g *GitHub) routes() http.Handler {
	const repo = " /repos/{owner}/{name}"
	routes := http.NewServeMux()
	for pattern, handle := range map[string]func(*call){
		"GET" + repo: func(c *call) { c.send(http.StatusOK, "repository", view{}) },
		"GET /user":  func(c *call) { refuse(c.w, http.StatusForbidden, "Resource not accessible by integration") },

		"GET" + repo + "/installation":               func(c *call) { c.send(http.StatusOK, "installation", view{}) },
		"POST /app/installations/{id}/access_tokens": (*call).issueToken,

		"GET" + repo + "/pulls":                               (*call).listPulls,
		"POST" + repo + "/pulls":                              (*call).createPull,
		"GET" + repo + "/pulls/{number}":                      (*call).showPull,
		"PATCH" + repo + "/pulls/{number}":                    func(c *call) { c.edit("pull") },
		"GET" + repo + "/pulls/{number}/commits":              (*call).listCommits,
		"POST" + repo + "/pulls/{number}/requested_reviewers": (*call).requestReviews,

		"GET" + repo + "/issues":                            (*call).listIssues,
		"POST" + repo + "/issues":                           (*call).createIssue,
		"PATCH" + repo + "/issues/{number}":                 func(c *call) { c.edit("issue") },
		"POST" + repo + "/issues/{number}/labels":           func(c *call) { c.label(slices.Concat(c.issue.Labels, c.in.Labels)) },
		"PUT" + repo + "/issues/{number}/labels":            func(c *call) { c.label(c.in.Labels) },
		"DELETE" + repo + "/issues/{number}/labels":         func(c *call) { c.setLabels(c.issue, Bot, nil); c.w.WriteHeader(http.StatusNoContent) },
		"GET" + repo + "/issues/{number}/events":            func(c *call) { c.send(http.StatusOK, "events", view{Events: paged(c, c.issue.Events)}) },
		"GET" + repo + "/issues/{number}/comments":          func(c *call) { c.send(http.StatusOK, "comments", view{Comments: paged(c, c.issue.Comments)}) },
		"POST" + repo + "/issues/{number}/comments":         (*call).createComment,
		"PATCH" + repo + "/issues/comments/{id}":            (*call).editComment,
		"DELETE" + repo + "/issues/{kind}/{id}":             (*call).deleteComment,
		"DELETE" + repo + "/issues/{number}/labels/{label}": (*call).removeLabel,

		"GET" + repo + "/commits/{commit}/check-runs":          (*call).listChecks,
		"GET" + repo + "/commits/{commit}/status":              (*call).listStatuses,
		"GET" + repo + "/actions/runs/{id}/jobs":               (*call).listJobs,
		"GET" + repo + "/actions/jobs/{id}/logs":               func(c *call) { c.redirectToStore("logs") },
		"GET" + repo + "/actions/runs":                         (*call).listRuns,
		"GET" + repo + "/actions/runs/{id}/artifacts":          (*call).listArtifacts,
		"GET" + repo + "/actions/artifacts/{id}/zip":           (*call).redirectToArtifact,
		"POST" + repo + "/actions/runs/{id}/rerun":             (*call).rerun,
		"POST" + repo + "/actions/runs/{id}/rerun-failed-jobs": (*call).rerun,

		"GET" + repo + "/labels/{label}":                                   (*call).showLabel,
		"GET" + repo + "/rules/branches/{branch...}":                       (*call).listRules,
		"GET" + repo + "/branches/{branch}/protection/required_signatures": (*call).showSignatures,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			defer g.as(Bot)()
			if c := (&call{GitHub: g, w: w, r: r}); c.admit() {
				handle(c)
			}
		})
	}
	return routes
}

// admit makes the checks that all routes share, and answers if one fails.
func (c *call) admit() bool {
	const longestTitle, longestBody = 256, 65_536
	tooLong := func(s *string, limit int) bool { return s != nil && utf8.RuneCountInString(*s) > limit }
	n := number(c.r, "number", 0)
	if n > 0 && n <= len(c.issues) {
		c.issue = c.issues[n-1]
	}
	switch owner := c.r.PathValue("owner"); {
	case !c.signedIn():
		refuse(c.w, http.StatusUnauthorized, "Bad credentials")
	case owner != "" && !strings.EqualFold(owner+"/"+c.r.PathValue("name"), Repository), n > len(c.issues):
		refuse(c.w, http.StatusNotFound, "Not Found")
	case c.r.ContentLength != 0 && json.NewDecoder(c.r.Body).Decode(&c.in) != nil:
		refuse(c.w, http.StatusBadRequest, "Problems parsing JSON")
	case tooLong(c.in.Title, longestTitle) || tooLong(c.in.Body, longestBody):
		c.invalid("the title or the body is too long")
	default:
		return true
	}
	return false
}

func (c *call) signedIn() bool {
	credential := strings.TrimPrefix(c.r.Header.Get("Authorization"), "Bearer ")
	if !strings.Contains(c.r.URL.Path, "/installation") {
		return slices.Contains(c.tokens, credential)
	}
	var claims jwt.RegisteredClaims
	if c.appKey == nil {
		return false
	}
	_, err := jwt.ParseWithClaims(credential, &claims, func(*jwt.Token) (any, error) { return c.appKey, nil })
	return err == nil && claims.Issuer == fmt.Sprint(AppID)
}

// issueToken lets the App's earlier token expire.
func (c *call) issueToken() {
	token := fmt.Sprintf("ghs_sandbox%d", time.Now().UnixNano())
	c.tokens = []string{Token, token}
	reply(c.w, http.StatusCreated, map[string]string{"token": token, "expires_at": c.clock.Now().Add(time.Hour).Format(time.RFC3339)})
}

func (c *call) invalid(why string) {
	c.send(http.StatusUnprocessableEntity, "invalid", view{Texts: []string{why}})
}

func paged[T any](c *call, items []T) []T {
	page := number(c.r, "page", 1)
	items, more := pageOf(items, page, min(number(c.r, "per_page", 30), 100))
	if more {
		c.w.Header().Set("Link", fmt.Sprintf(`<%s>; rel="next"`, pageURL(c.r, page+1)))
	}
	return items
}

func (c *call) list(template string, wanted func(*Issue) bool) {
	query := c.r.URL.Query()
	found := slices.DeleteFunc(slices.Clone(c.issues), func(i *Issue) bool {
		return !wanted(i) || query.Get("state") != "all" && i.Open == (query.Get("state") == "closed")
	})
	if query.Get("sort") == "updated" {
		slices.SortStableFunc(found, func(a, b *Issue) int { return a.Updated.Compare(b.Updated) })
	}
	if query.Get("direction") != "asc" {
		slices.Reverse(found)
	}
	c.send(http.StatusOK, template, view{Issues: paged(c, found)})
}

func (c *call) listIssues() { c.list("issues", func(*Issue) bool { return true }) }

func (c *call) listPulls() {
	_, branch, filtered := strings.Cut(c.r.URL.Query().Get("head"), ":")
	c.list("pulls", func(p *Issue) bool { return p.Branch != "" && (!filtered || p.Branch == branch && !p.Fork) })
}

func (c *call) createPull() {
	head := c.repo.ref("heads/" + c.in.Head)
	switch {
	case head == "" || c.in.Base != Main || c.in.Title == nil || c.in.Body == nil:
		c.invalid("the head, the base or the text is invalid")
	case slices.ContainsFunc(c.issues, func(p *Issue) bool { return p.Open && !p.Fork && p.Branch == c.in.Head }):
		c.invalid("A pull request already exists for example:" + c.in.Head + ".")
	default:
		p := c.add(Issue{Title: *c.in.Title, Body: *c.in.Body, Author: Bot, Branch: c.in.Head, Head: head, Draft: c.in.Draft})
		c.send(http.StatusCreated, "pull", view{Issue: p})
	}
}

// showPull has no mergeable until it was asked for once, and may lag behind a push.
func (c *call) showPull() {
	shown := *c.issue
	v := view{Issue: &shown}
	if c.issue.lag > 0 {
		c.issue.lag--
		shown.Head = shown.shownHead
	} else if conflicts, known := c.conflicts(c.issue); known && shown.Open {
		v.Mergeable = new(!conflicts)
	}
	c.send(http.StatusOK, "pull", v)
}

func (c *call) edit(template string) {
	if c.in.Title != nil {
		c.issue.Title = *c.in.Title
	}
	if c.in.Body != nil {
		c.issue.Body = *c.in.Body
	}
	if c.issue.Updated = c.clock.Now(); c.in.State == "closed" && c.issue.Open {
		c.close(c.issue, Bot)
	}
	if c.in.State == "open" && c.issue.Branch == "" {
		c.issue.Open, c.issue.ClosedBy = true, ""
	}
	c.send(http.StatusOK, template, view{Issue: c.issue})
}

func (c *call) listCommits() {
	hashes, err := c.repo.git("", "rev-list", "--reverse", Main+".."+c.issue.Head)
	c.note(err)
	c.send(http.StatusOK, "commits", view{Texts: paged(c, strings.Fields(hashes))})
}

func (c *call) requestReviews() {
	if c.NoTeams && len(c.in.Teams) > 0 {
		c.invalid("Could not resolve to a node with the global id of the team")
		return
	}
	c.issue.Reviewers = slices.Concat(c.issue.Reviewers, c.in.Reviewers, c.in.Teams)
	slices.Sort(c.issue.Reviewers)
	c.issue.Reviewers = slices.Compact(c.issue.Reviewers)
	c.send(http.StatusCreated, "pull", view{Issue: c.issue})
}

func (c *call) createIssue() {
	if c.in.Title == nil || c.in.Body == nil {
		c.invalid("the text is missing")
		return
	}
	c.send(http.StatusCreated, "issue", view{Issue: c.add(Issue{Title: *c.in.Title, Body: *c.in.Body, Author: Bot})})
}

func (c *call) label(labels []string) {
	c.setLabels(c.issue, Bot, labels)
	c.send(http.StatusOK, "labels", view{Issue: c.issue})
}

func (c *call) removeLabel() {
	if name := c.r.PathValue("label"); slices.Contains(c.issue.Labels, name) {
		c.label(slices.DeleteFunc(slices.Clone(c.issue.Labels), func(label string) bool { return label == name }))
	} else {
		refuse(c.w, http.StatusNotFound, "Label does not exist")
	}
}

func (c *call) showLabel() {
	if c.r.PathValue("label") == SweepLabel {
		c.send(http.StatusOK, "label", view{Texts: []string{SweepLabel}})
	} else {
		refuse(c.w, http.StatusNotFound, "Not Found")
	}
}
