package registry_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
	"github.com/imagebump/imagebump/registry"
)

// serveTags lists 120 tags of hub/a/b in pages of 50, with no Link, as some registries do.
func serveTags(w http.ResponseWriter, r *http.Request) {
	var tags []string
	for i := range 120 {
		if name := fmt.Sprintf("v%03d", i); name > r.URL.Query().Get("last") && len(tags) < 50 {
			tags = append(tags, name)
		}
	}
	switch r.URL.Path {
	case "/v2/":
	case "/v2/hub/a/b/tags/list":
		_ = json.NewEncoder(w).Encode(map[string]any{"tags": tags})
	default:
		w.Header().Set("Content-Type", "text/html") // Harbor's portal.
	}
}

func TestAProjectOfHarborThatCutsItsPages(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveTags))
	defer server.Close()
	listing, err := sandboxtest.Client(t, registry.Options{HubURL: "off", RegistryURL: server.URL + "/hub"}).List(t.Context(), "a/b")
	if err != nil || len(listing.Tags) != 120 {
		t.Errorf("%d tags, %v", len(listing.Tags), err)
	}
}
