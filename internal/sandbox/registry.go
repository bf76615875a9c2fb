package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func reply[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // The client may have gone.
}

func refuse(w http.ResponseWriter, code int, message string) {
	reply(w, code, map[string]string{"message": message, "documentation_url": "about:blank"})
}

func number(r *http.Request, name string, fallback int) int {
	n, _ := strconv.Atoi(cmp.Or(r.PathValue(name), r.URL.Query().Get(name)))
	return cmp.Or(max(n, 0), fallback)
}

// pageOf returns the items of one page, counted from 1, and whether more follow.
func pageOf[T any](items []T, page, size int) ([]T, bool) {
	end := min(page*size, len(items))
	return items[min((page-1)*size, end):end], end < len(items)
}

func pageURL(r *http.Request, page int) string {
	query := r.URL.Query()
	query.Set("page", strconv.Itoa(page))
	return "http://" + r.Host + r.URL.Path + "?" + query.Encode()
}

var registryPath = regexp.MustCompile(`^/v2/(.+)/(tags|manifests|blobs)/([^/]+)$`)

// registryAPI wants a token even from anonymous clients, as Docker Hub does.
func (r *Registry) registryAPI() http.Handler {
	const pullToken = "sandbox-pull-token"
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, password, _ := req.BasicAuth()
		switch m := registryPath.FindStringSubmatch(req.URL.Path); {
		case r.Password != "" && req.URL.Path == "/token" && password != r.Password:
			registryError(w, http.StatusUnauthorized, "UNAUTHORIZED")
		case req.URL.Path == "/token":
			reply(w, http.StatusOK, map[string]string{"token": pullToken})
		case req.Header.Get("Authorization") != "Bearer "+pullToken:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="sandbox"`, req.Host))
			registryError(w, http.StatusUnauthorized, "UNAUTHORIZED")
		case m == nil:
			reply(w, http.StatusOK, struct{}{})
		case m[2] == "tags":
			r.listTags(w, req, m[1])
		default:
			r.serveBlob(w, m[1], m[3])
		}
	})
}

func registryError(w http.ResponseWriter, status int, code string) {
	reply(w, status, map[string][]map[string]string{"errors": {{"code": code}}})
}

func (r *Registry) listTags(w http.ResponseWriter, req *http.Request, repository string) {
	r.mu.Lock()
	names := slices.Sorted(maps.Keys(r.images[repository]))
	r.mu.Unlock()
	if len(names) == 0 {
		registryError(w, http.StatusNotFound, "NAME_UNKNOWN")
		return
	}
	const largestPage = 1000
	if r.PagesByToken {
		pageByToken(w, req, names)
		return
	}
	last, size := req.URL.Query().Get("last"), min(number(req, "n", 100), largestPage)
	names, more := pageOf(slices.DeleteFunc(names, func(name string) bool { return name <= last }), 1, size)
	if more {
		w.Header().Set("Link", fmt.Sprintf(`<%s?last=%s&n=%d>; rel="next"`, req.URL.Path, names[len(names)-1], size))
	}
	reply(w, http.StatusOK, struct {
		Name string   `json:"name"`
		Tags []string `json:"tags"`
	}{repository, names})
}

// pageByToken pages as ECR does: in no order, by a token in a whole URL, and with an error for a large page.
func pageByToken(w http.ResponseWriter, req *http.Request, names []string) {
	const largestAsked, size = 1000, 2
	if number(req, "n", size) > largestAsked {
		registryError(w, http.StatusMethodNotAllowed, "UNSUPPORTED")
		return
	}
	slices.Reverse(names)
	page := max(len(req.URL.Query().Get("last")), 1)
	names, more := pageOf(names, page, size)
	if more {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?last=%s>; rel="next"`, req.Host, req.URL.Path, strings.Repeat("%3D", page+1)))
	}
	reply(w, http.StatusOK, map[string][]string{"tags": names})
}

func (r *Registry) serveBlob(w http.ResponseWriter, repository, identifier string) {
	digest := cmp.Or(r.Digest(repository, identifier, ""), identifier)
	r.mu.Lock()
	found, ok := r.blobs[repository+"@"+digest]
	r.mu.Unlock()
	if !ok {
		registryError(w, http.StatusNotFound, "MANIFEST_UNKNOWN")
		return
	}
	w.Header().Set("Content-Type", found.mediaType)
	w.Header().Set("Content-Length", strconv.Itoa(len(found.content)))
	w.Header().Set("Docker-Content-Digest", digest)
	_, _ = io.WriteString(w, found.content) // The client may have gone.
}

type hubTag struct {
	Name    string     `json:"name"`
	Digest  string     `json:"digest,omitempty"`
	Pushed  *time.Time `json:"tag_last_pushed"`
	Updated *time.Time `json:"last_updated"`
	Size    int64      `json:"full_size"`
	Images  []platform `json:"images"`
}

func (r *Registry) hubTag(img *image) hubTag {
	t := hubTag{img.tag, img.digest, &img.pushed, &img.pushed, 10 << 30, img.platforms}
	if r.OmitsDigests {
		t.Digest = ""
	}
	if r.OmitsTimes {
		t.Pushed, t.Updated = nil, nil
	}
	return t
}

func (r *Registry) hubAPI() http.Handler {
	const tags = "GET /v2/namespaces/{namespace}/repositories/{name}/tags"
	imagesOf := func(req *http.Request) map[string]*image {
		r.mu.Lock()
		defer r.mu.Unlock()
		return maps.Clone(r.images[req.PathValue("namespace")+"/"+req.PathValue("name")])
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v2/auth/token", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, map[string]string{"access_token": "sandbox-hub-token"})
	})
	routes.HandleFunc(tags, func(w http.ResponseWriter, req *http.Request) {
		r.hubPage(w, req, slices.Collect(maps.Values(imagesOf(req))))
	})
	routes.HandleFunc(tags+"/{tag}", func(w http.ResponseWriter, req *http.Request) {
		if img := imagesOf(req)[req.PathValue("tag")]; img != nil {
			reply(w, http.StatusOK, r.hubTag(img))
		} else {
			refuse(w, http.StatusNotFound, "tag not found")
		}
	})
	return routes
}

func (r *Registry) hubPage(w http.ResponseWriter, req *http.Request, images []*image) {
	const anonymousReach = 1000
	query, page, size := req.URL.Query(), number(req, "page", 1), min(number(req, "page_size", 10), 100)
	switch {
	case len(images) == 0:
		refuse(w, http.StatusNotFound, "repository not found")
		return
	case (page-1)*size >= anonymousReach && req.Header.Get("Authorization") == "":
		refuse(w, http.StatusForbidden, "sign in to page further")
		return
	}
	direction := map[string]int{"last_updated": 1, "-last_updated": -1}[query.Get("ordering")]
	if r.IgnoresOrdering {
		direction = 0
	}
	images = slices.DeleteFunc(images, func(img *image) bool { return !strings.Contains(img.tag, query.Get("name")) })
	slices.SortFunc(images, func(a, b *image) int { return cmp.Or(direction*b.pushed.Compare(a.pushed), cmp.Compare(a.tag, b.tag)) })
	answer := struct {
		Count   int      `json:"count"`
		Next    *string  `json:"next"`
		Results []hubTag `json:"results"`
	}{Count: len(images), Results: []hubTag{}}
	images, more := pageOf(images, page, size)
	if more {
		answer.Next = new(pageURL(req, page+1))
	}
	for _, img := range images {
		answer.Results = append(answer.Results, r.hubTag(img))
	}
	reply(w, http.StatusOK, answer)
}
