package sandboxtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/imagebump/imagebump/internal/sandbox"
)

// Description is GitHub's OpenAPI description, in the reference data.
const Description = "github-openapi.json"

var router = sync.OnceValues(func() (routers.Router, error) {
	path, present := referencePath(Description)
	if !present {
		return nil, nil
	}
	description, err := openapi3.NewLoader().LoadFromFile(path)
	if err != nil {
		return nil, err
	}
	description.Servers = nil
	return legacy.NewRouter(description, openapi3.DisableExamplesValidation(), openapi3.DisableSchemaDefaultsValidation())
})

// Host starts a sandbox's GitHub. Where the reference data is present, a
// request or an answer that breaks GitHub's description fails the test.
func Host(t testing.TB, box *sandbox.Sandbox, files sandbox.Files) {
	t.Helper()
	Must(t, box.Host(t.TempDir(), files))
	t.Cleanup(func() { Must(t, box.GitHub.Err()) })
	Validate(t, box, func(err error) { t.Error(err) })
}

// Validate reports each exchange with the GitHub that breaks its description.
func Validate(t testing.TB, box *sandbox.Sandbox, report func(error)) {
	t.Helper()
	routes, err := router()
	if Must(t, err); routes == nil {
		return
	}
	var validated sync.Map // A simulation gets the same long lists thousands of times.
	box.Inject(func(w http.ResponseWriter, r *http.Request, github http.Handler) {
		answer := httptest.NewRecorder()
		if err := exchange(routes, &validated, github, answer, r); err != nil && r.Context().Err() == nil {
			report(fmt.Errorf("%s %s breaks GitHub's description: %.600w", r.Method, r.URL, err))
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // The client may have gone.
	}, sandbox.GitHubAPI)
}

func exchange(routes routers.Router, validated *sync.Map, github http.Handler, answer *httptest.ResponseRecorder, r *http.Request) error {
	described := r.Clone(r.Context())
	if before, branch, found := strings.Cut(r.URL.Path, "/rules/branches/"); found { // The router takes no slash in a parameter.
		described.URL.Path, described.URL.RawPath = before+"/rules/branches/"+strings.ReplaceAll(branch, "/", "-"), ""
	}
	route, parameters, err := routes.FindRoute(described)
	// The description types `created` as a time, though its text allows search syntax.
	validatable := r
	if strings.Contains(r.URL.RawQuery, "created=%3E%3D") {
		validatable = r.Clone(r.Context())
		validatable.URL.RawQuery = strings.Replace(r.URL.RawQuery, "created=%3E%3D", "created=", 1)
	}
	request := &openapi3filter.RequestValidationInput{Request: validatable, PathParams: parameters, Route: route, Options: &openapi3filter.Options{SkipSettingDefaults: true}}
	if err == nil {
		err = openapi3filter.ValidateRequest(r.Context(), request)
	}
	github.ServeHTTP(answer, r)
	if err != nil || answer.Header().Get(sandbox.FaultHeader) != "" {
		return err
	}
	if _, seen := validated.LoadOrStore(answerKey{route.Operation, answer.Code, sha256.Sum256(answer.Body.Bytes())}, true); seen {
		return nil
	}
	response := &openapi3filter.ResponseValidationInput{RequestValidationInput: request, Status: answer.Code, Header: answer.Header()}
	return openapi3filter.ValidateResponse(r.Context(), response.SetBodyBytes(answer.Body.Bytes()))
}

type answerKey struct {
	operation *openapi3.Operation
	status    int
	body      [sha256.Size]byte
}
