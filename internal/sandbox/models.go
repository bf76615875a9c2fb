package sandbox

import (
	"fmt"
	"net/http"
)

// HubToken may read the model hub's gated models.
const HubToken = "sandbox-model-token"

type model struct {
	architecture string
	isGated      bool
}

// AddModel puts a model such as org/name on the hub.
func (s *Sandbox) AddModel(name, architecture string, isGated bool) {
	s.models.Store(name, model{architecture: architecture, isGated: isGated})
}

// modelHub redirects to its cache, and does not tell a stranger whether a model exists.
func (s *Sandbox) modelHub() http.Handler {
	routes := http.NewServeMux()
	serve := func(pattern string, answer func(http.ResponseWriter, *http.Request, model)) {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			stored, exists := s.models.Load(r.PathValue("owner") + "/" + r.PathValue("name"))
			found, _ := stored.(model)
			switch isSignedIn := r.Header.Get("Authorization") == "Bearer "+HubToken; {
			case !exists && isSignedIn:
				w.WriteHeader(http.StatusNotFound)
			case !exists || found.isGated && !isSignedIn:
				w.WriteHeader(http.StatusUnauthorized)
			default:
				answer(w, r, found)
			}
		})
	}
	serve("GET /{owner}/{name}/resolve/{revision}/config.json", func(w http.ResponseWriter, r *http.Request, _ model) {
		http.Redirect(w, r, "/api/resolve-cache/models/"+r.PathValue("owner")+"/"+r.PathValue("name")+"/0/config.json", http.StatusTemporaryRedirect)
	})
	serve("GET /api/resolve-cache/models/{owner}/{name}/{commit}/config.json", func(w http.ResponseWriter, _ *http.Request, m model) {
		fmt.Fprintf(w, `{"architectures": [%q], "time_step_limit": [0.0, Infinity]}`, m.architecture)
	})
	return routes
}
