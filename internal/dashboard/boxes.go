// Package dashboard writes the issue from which people steer the bot, and reads its boxes.
package dashboard

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// PauseBox is the one box that stays ticked.
const PauseBox = "pause"

// OpenBox names the box that opens a family's change while its pins are on these images.
func OpenBox(family string, images []string) string {
	return box("open", family, strings.Join(slices.Compact(slices.Sorted(slices.Values(images))), " "))
}

// AgainBox names the box that overlooks a closed pull request, such as "#12".
func AgainBox(pull string) string { return box("again", pull) }

// RerunBox names the box that follows one attempt of a run with another.
func RerunBox(run int64, attempt int) string { return box("rerun", fmt.Sprint(run, attempt)) }

// ReleaseBox names the box that takes a family from an image to a release.
func ReleaseBox(family, image string) string { return box("release", family, image) }

// DropBox names the box that takes a family to an image, without the settings which that rejects.
func DropBox(family, image string) string { return box("drop", family, image) }

// CureBox names the box that makes another pull request's fix in this one.
func CureBox(pull int) string { return box("cure", strconv.Itoa(pull)) }

func box(parts ...string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

// Line returns the start of a list item with a box.
func Line(box string, isTicked bool) string {
	if isTicked {
		return "- [x] <!--box:" + box + "-->"
	}
	return "- [ ] <!--box:" + box + "-->"
}

var tickedLine = regexp.MustCompile(`(?m)^- \[[xX]\] <!--box:(\w+)-->(.*)`)

// A Tick is a ticked box, and the Markdown beside it.
type Tick struct {
	Box, Label string
	Covered    bool // By a rewrite, so that only the workflow's event has it.
}

// Ticks reads a body. Only the boxes that were offered count, and none that a person has typed.
func Ticks(body string, offered []string) (ticks []Tick) {
	for _, match := range tickedLine.FindAllStringSubmatch(body, -1) {
		if box := match[1]; slices.Contains(offered, box) && !Has(ticks, box) {
			ticks = append(ticks, Tick{Box: box, Label: strings.TrimSpace(match[2])})
		}
	}
	return ticks
}

// Has reports whether a box is among the ticks.
func Has(ticks []Tick, box string) bool {
	return slices.ContainsFunc(ticks, func(t Tick) bool { return t.Box == box })
}

// A Memory is stored in the dashboard's marker, so its JSON names must stay.
type Memory struct {
	Offered  []string          `json:"offered,omitempty"`
	Refusals []Refusal         `json:"refusals,omitempty"`
	Behind   map[string]string `json:"behind,omitempty"` // The day since which, by the name of [Open].
	// Seen is the time of the last edit that the bot had read when it wrote this.
	Seen time.Time `json:"seen,omitzero"`
}

// A Refusal is a tick that could not be done.
type Refusal struct {
	Day   string `json:"day"`
	Label string `json:"label"`
	Why   string `json:"why"`
}

// A Board is the dashboard as it was read.
type Board struct {
	Ticks   []Tick
	Updated time.Time
	// Resumed means that a person has cleared the pause, and a rewrite has ticked it again.
	Resumed bool
	Memory
}

// An Edit is a change of the dashboard's body, as a workflow's event tells it.
type Edit struct {
	Number        int
	Before, After string
	At            time.Time
}

// A Page is the dashboard as it is to be written.
type Page struct {
	Title    string
	Sections []string
	Memory
}

// WithoutTicks returns a body as it is with every box cleared.
func WithoutTicks(body string) string {
	return tickedLine.ReplaceAllString(body, "- [ ] <!--box:$1-->$2")
}

var anyBox = regexp.MustCompile(`(?m)^- \[.\] <!--box:(\w+)-->`)

// Boxes returns those of some lines, ticked or not.
func Boxes(lines string) (boxes []string) {
	for _, match := range anyBox.FindAllStringSubmatch(lines, -1) {
		boxes = append(boxes, match[1])
	}
	return boxes
}
