package dashboard

import (
	"time"

	"github.com/imagebump/imagebump/internal/reason"
	"github.com/imagebump/imagebump/internal/text"
	"github.com/imagebump/imagebump/internal/verdict"
)

// A State is the state of all bumps. It shows dates and never ages, so that
// it changes only when something happens.
type State struct {
	Open     []OpenPull
	Waiting  []Wait
	Releases []Wait      // For custom builds and nightlies.
	Drops    []Wait      // Held for settings that could be dropped.
	LeftOut  text.Phrase // How many stale pins are opt-in, and how to include them.
	Dead     []Pin
	Held     []Pin
	Unknown  []Pin // Their look-up failed.
	Voice    text.Voice

	Ticks    []Tick // That are still to be done.
	Refusals []Refusal
	Behind   map[string]string // The day since which, by lag.
}

// An OpenPull is a row of the dashboard.
type OpenPull struct {
	Number int
	Family string
	Images []string
	Opened time.Time
	Sweep  string
	Reason reason.Code // Of an action; shown if it explains why the bot stands back.
	Box    string
	Lags   []string

	Comparison     *verdict.Comparison // Of a green sweep.
	ImageGone      bool
	Cause, LogLine string // Of a failed one.
	CureBox        string
	MendedIn       int
}

// A Wait is a bump that has no pull request yet.
type Wait struct {
	Family  string
	Images  []string
	Why     text.Phrase
	Without []string // The settings that its box drops.
	Box     string
	Lags    []string
}

// A Pin is a recipe that needs a person's attention.
type Pin struct {
	Key, Image, Lag string
	Detail, Advice  string // The one ends in the other.
	Reason          reason.Code
}

// Why a tick was not done.
var (
	TickOutdated = text.Phrase{EN: "it has been done already, or no longer applies", ZH: "该操作已完成，或已不再适用"}
	RerunRefused = text.Phrase{
		EN: "GitHub refused: the run is over a month old, or the token may not write to Actions",
		ZH: "GitHub 拒绝了请求：该次运行已超过一个月，或令牌没有 Actions 的写权限",
	}
)

// TickFailed quotes an error.
func TickFailed(message string) text.Phrase {
	return text.Phrase{EN: "it cannot move: %s", ZH: "无法升级：%s"}.With(text.Code(verdict.Quoted(message)))
}
