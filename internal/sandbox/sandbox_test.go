package sandbox_test

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const repo, newPull = "/repos/" + sandbox.Repository, `{"title": "t", "body": "b", "head": "topic", "base": "main"}`

func send(t *testing.T, method, url, token, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	sandboxtest.Must(t, err)
	if request.Header.Set("Content-Type", "application/json"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	sandboxtest.Must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	sandboxtest.Must(t, err)
	return response.Status + " " + string(answer)
}

func TestItRefusesWhatTheRealServicesRefuse(t *testing.T) {
	box := sandboxtest.New(t, "a/b:v1 1")
	sandboxtest.Host(t, box, sandbox.Files{"a": "1"})
	box.GitHub.Commit("topic", "Change a", sandbox.Files{"a": "2"})
	tags, pulls := box.URL(sandbox.HubAPI)+"/v2/namespaces/a/repositories/b/tags?page_size=100&page=", box.URL(sandbox.GitHubAPI)+repo+"/pulls"
	for _, c := range []struct{ method, url, token, body, want string }{
		{http.MethodGet, tags + "10", "", "", "200 OK"},
		{http.MethodGet, tags + "11", "", "", "403 Forbidden"},
		{http.MethodGet, box.URL(sandbox.RegistryAPI) + "/v2/a/b/tags/list", "", "", "401 Unauthorized"},
		{http.MethodPost, pulls, "wrong", newPull, "401 Unauthorized"},
		{http.MethodPost, pulls, sandbox.Token, strings.Replace(newPull, `"t"`, `"`+strings.Repeat("长", 257)+`"`, 1), "422 Unprocessable"},
		{http.MethodPost, pulls, sandbox.Token, newPull, "201 Created"},
		{http.MethodPost, pulls, sandbox.Token, newPull, "A pull request already exists for"},
		{http.MethodGet, pulls + "/1", sandbox.Token, "", `"mergeable": null`},
		{http.MethodGet, pulls + "/1", sandbox.Token, "", `"mergeable": true`},
	} {
		if got := send(t, c.method, c.url, c.token, c.body); !strings.Contains(got, c.want) {
			t.Errorf("%s %s gives %.200s, want %s", c.method, c.url, got, c.want)
		}
	}
}

func TestTheValidationCanFail(t *testing.T) {
	sandboxtest.Reference(t, sandboxtest.Description)
	box := sandboxtest.New(t, "")
	sandboxtest.Must(t, box.Host(t.TempDir(), sandbox.Files{"a": "1"}))
	var faults atomic.Int64
	sandboxtest.Validate(t, box, func(error) { faults.Add(1) })
	box.Inject(sandbox.Status(http.StatusOK).On("/issues"), sandbox.GitHubAPI)
	api := box.URL(sandbox.GitHubAPI) + repo
	send(t, http.MethodGet, api+"/pulls", sandbox.Token, "")
	send(t, http.MethodPost, api+"/pulls", sandbox.Token, `{"title": "no head"}`)
	send(t, http.MethodGet, api+"/issues", sandbox.Token, "")
	send(t, http.MethodGet, api+"/invented", sandbox.Token, "")
	if faults.Load() != 3 {
		t.Errorf("%d faults, want a bad request, a bad answer and a bad route", faults.Load())
	}
}
