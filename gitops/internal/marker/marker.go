// Package marker is the bot's memory: data hidden at the end of a body.
package marker

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/bump"
	"github.com/imagebump/imagebump/internal/dashboard"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A Marker is what a pull request, a comment or an issue remembers, as format v1 stores it. Released fields keep
// their JSON names, their meanings and their order, on which it depends whether a body must be written again.
type Marker struct {
	// In a pull request.
	Family      string        `json:"family,omitempty"`
	Targets     []bump.Target `json:"targets,omitempty"`
	Partial     bool          `json:"partial,omitempty"` // Targets has only one for each move of an image, since all would not fit.
	LinkFile    string        `json:"link_file,omitempty"`
	Placeholder string        `json:"placeholder,omitempty"`
	Manual      bool          `json:"manual,omitempty"`   // A person asked for it.
	Box         string        `json:"box,omitempty"`      // The dashboard's, if a tick has opened it.
	Closed      reason.Code   `json:"closed,omitempty"`   // Why the bot closed it.
	Reopened    bool          `json:"reopened,omitempty"` // By a person, after that.
	Relabel     int           `json:"relabel,omitempty"`  // How many events the sweep label had before the bot took it off.

	// In a comment or an issue.
	Kind       string            `json:"kind,omitempty"`
	Cause      string            `json:"cause,omitempty"`
	Signature  string            `json:"signature,omitempty"`
	Scope      string            `json:"scope,omitempty"`      // The folder that the run worked in. Pull requests have it too.
	Attempt    Attempt           `json:"attempt,omitzero"`     // That a diagnosis is of.
	Line       string            `json:"line,omitempty"`       // The most telling of its log.
	Flags      []string          `json:"flags,omitempty"`      // That the engine refused.
	Retried    bool              `json:"retried,omitempty"`    // The bot has asked for another attempt, of which the diagnosis says nothing.
	Claim      string            `json:"claim,omitempty"`      // Names the run that asks for that attempt.
	NoRetry    bool              `json:"no_retry,omitempty"`   // GitHub refused one, and the comment says so.
	Results    *verdict.Evidence `json:"results,omitempty"`    // Of a verdict.
	Superseded bool              `json:"superseded,omitempty"` // A later attempt has ended the other way.
	Head       string            `json:"head,omitempty"`       // The commit whose sweep it is about. Earlier releases left it out.
	MendedIn   int               `json:"mended_in,omitempty"`  // The pull request whose fix a comment passes on.
	Tuning     bump.Tuning       `json:"tuning,omitempty"`     // That fix, if the bot can make it here.
	Board      dashboard.Memory  `json:"board,omitzero"`
}

// An Attempt is one of a workflow run. Job tells two apart where runs cannot be read.
type Attempt struct {
	Run    int64 `json:"run,omitempty"`
	Number int   `json:"number,omitempty"`
	Job    int64 `json:"job,omitempty"`
}

// Is compares the runs only where both are known.
func (a Attempt) Is(other Attempt) bool {
	return a == other || a.Job == other.Job && (a.Run == 0 || other.Run == 0)
}

// The kinds of comment and issue.
const (
	KindDiagnosis = "diagnosis"
	KindClosing   = "closing"
	KindFindings  = "findings"
	KindMend      = "mend"
	KindVerdict   = "verdict"
	KindDashboard = "dashboard"
)

const (
	maxBody        = 65_536
	maxPlainMarker = 8 << 10 // Beyond it a marker is compressed, to leave room for the text.
	maxUnpacked    = 4 << 20
)

// JSON escapes < and >, so no value can end the comment.
var markerPattern = regexp.MustCompile(`<!-- imagebump:v1 (\{[^\n<>]*\}|[A-Za-z0-9+/=]+) -->`)

func (m Marker) String() string {
	const maxMarker = maxBody / 2
	if whole := m.encode(); len(whole) <= maxMarker || len(m.Targets) == 0 {
		return whole
	}
	seen := map[bump.Target]bool{}
	m.Partial, m.Targets = true, lists.Where(m.Targets, func(t bump.Target) bool {
		t.Key = ""
		isFirst := !seen[t]
		seen[t] = true
		return isFirst
	})
	return m.encode()
}

// Completed gives a partial marker a target for each key whose image differs
// between two states. It stays partial if they do not have its own keys.
func (m Marker) Completed(before, after map[string]string) Marker {
	var all []bump.Target
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if t, found := lists.Find(m.Targets, func(t bump.Target) bool { return t.From == before[key] && t.To == after[key] }); found {
			t.Key = key
			all = append(all, t)
		}
	}
	if len(all) >= len(m.Targets) {
		m.Targets, m.Partial = all, false
	}
	return m
}

func (m Marker) encode() string {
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

// Read takes the last one, since text before it may quote another.
func Read(body string) (Marker, bool) {
	at := lastMarker(body)
	if at == nil {
		return Marker{}, false
	}
	var payload io.Reader = strings.NewReader(body[at[2]:at[3]])
	if body[at[2]] != '{' {
		unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, payload))
		if err != nil {
			return Marker{}, false
		}
		payload = io.LimitReader(unpacked, maxUnpacked)
	}
	var stored Marker
	if err := json.NewDecoder(payload).Decode(&stored); err != nil {
		return Marker{}, false
	}
	return stored, true
}

func lastMarker(body string) []int {
	all := markerPattern.FindAllStringSubmatchIndex(body, -1)
	if len(all) == 0 {
		return nil
	}
	return all[len(all)-1]
}

// Below returns a body of the sections and the marker, within GitHub's limit.
func (m Marker) Below(sections []string) string {
	const forLaterFields = 500
	hidden := m.String()
	return text.Fit(sections, maxBody-forLaterFields-len(hidden)) + "\n" + hidden + "\n"
}

// Into replaces the marker of a body, and keeps whatever people wrote around it.
func (m Marker) Into(body string) string {
	at := lastMarker(body)
	if at == nil {
		return body + "\n" + m.String() + "\n"
	}
	return body[:at[0]] + m.String() + body[at[1]:]
}
