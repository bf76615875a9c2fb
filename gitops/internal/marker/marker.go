package gitops

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"github.com/imagebump/imagebump/internal/text"
)

// A marker is the bot's memory, hidden at the end of a body. Released fields
// keep their names and meanings; a format that differs gets another version.
type marker struct {
	// In a pull request.
	Family      string   `json:"family,omitempty"`
	Targets     []Target `json:"targets,omitempty"`
	LinkFile    string   `json:"link_file,omitempty"`
	Placeholder string   `json:"placeholder,omitempty"`
	Manual      bool     `json:"manual,omitempty"`
	Closed      string   `json:"closed,omitempty"`   // Why the bot closed it.
	Reopened    bool     `json:"reopened,omitempty"` // By a person, after that.
	// Relabel counts the sweep label's events before the bot took it off.
	Relabel int `json:"relabel,omitempty"`

	// In a comment or an issue.
	Kind      string `json:"kind,omitempty"`
	Cause     string `json:"cause,omitempty"`
	Signature string `json:"signature,omitempty"`

	Scope string `json:"scope,omitempty"` // The folder that the run worked in.
}

// The kinds of comment and issue.
const (
	kindDiagnosis = "diagnosis"
	kindClosing   = "closing"
	kindDashboard = "dashboard"
)

const (
	maxBody        = 65_536
	maxPlainMarker = 8 << 10 // Beyond it a marker is compressed, to leave room for the text.
	maxUnpacked    = 4 << 20
)

// JSON escapes < and >, so no value can end the comment.
var markerPattern = regexp.MustCompile(`<!-- imagebump:v1 (\{[^\n<>]*\}|[A-Za-z0-9+/=]+) -->`)

func (m marker) String() string {
	payload, _ := json.Marshal(m) // Strings and numbers cannot fail.
	if len(payload) > maxPlainMarker {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(payload) // Nor can a buffer.
		_ = w.Close()
		payload = base64.StdEncoding.AppendEncode(nil, packed.Bytes())
	}
	return "<!-- imagebump:v1 " + string(payload) + " -->"
}

// readMarker takes the last one, since text before it may quote another.
func readMarker(body string) (marker, bool) {
	at := lastMarker(body)
	if at == nil {
		return marker{}, false
	}
	var payload io.Reader = strings.NewReader(body[at[2]:at[3]])
	if body[at[2]] != '{' {
		unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, payload))
		if err != nil {
			return marker{}, false
		}
		payload = io.LimitReader(unpacked, maxUnpacked)
	}
	var m marker
	if err := json.NewDecoder(payload).Decode(&m); err != nil {
		return marker{}, false
	}
	return m, true
}

func lastMarker(body string) []int {
	all := markerPattern.FindAllStringSubmatchIndex(body, -1)
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1]
}

// below returns a body of the sections and the marker, within GitHub's limit.
func (m marker) below(sections []string) string {
	const forLaterFields = 500
	hidden := m.String()
	return text.Fit(sections, maxBody-forLaterFields-len(hidden)) + "\n" + hidden + "\n"
}

// into replaces the marker of a body, and keeps whatever people wrote around it.
func (m marker) into(body string) string {
	at := lastMarker(body)
	if at == nil {
		return body + "\n" + m.String() + "\n"
	}
	return body[:at[0]] + m.String() + body[at[1]:]
}
