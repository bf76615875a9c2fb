package text

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/imagebump/imagebump/internal/lists"
)

// A Pull is the facts of one pull request.
type Pull struct {
	Moves   []Move   // The first names the pull request.
	Notes   []Phrase // Of all moves together.
	Changes []Phrase // Of dependencies and defaults.
	Checked []Phrase // What the preflight says.
	Repairs []Repair
	Tuned   []Tuned
	Lead    []Phrase // What a reviewer must read first.
	Conventions
	Now time.Time
}

// A Move takes some recipes from one image to another.
type Move struct {
	Keys       []string
	Files      []string // That have those pins.
	Product    string   // Such as "vLLM ROCm".
	From, To   Image
	Nightly    bool
	Backwards  bool
	Platforms  []string // The runners' platforms, all found in the manifest.
	Runners    []string
	Companions []string
	Release    string // URL
	Compare    string // URL
	Notes      []Phrase
}

// An Image is one end of a Move.
type Image struct {
	Repository, Tag, Digest string
	Pushed                  time.Time // Zero when unknown.
	Gone                    bool
	ByDigest                bool // Its tag alone does not tell it from the other end.
}

const maxTitle = 100

var commitHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28}\b`)

// Title is the pull request's title. One that is too long loses its commit's tail, then the names in its Chinese, and then the ends of its names.
func (p Pull) Title() string {
	tag := p.Moves[0].To.Tag
	short := commitHash.ReplaceAllString(tag, "$1")
	fits := func(title string) bool { return utf8.RuneCountInString(title) <= maxTitle }
	for _, name := range []string{tag, short} {
		if title := p.title(p.headline(maxTitle, name)); fits(title) {
			return title
		}
	}
	const shortestName = 10
	cutBy := func(cut int) string { return p.title(p.brief(maxTitle-cut, Clip(short, maxTitle-cut))) }
	leastCut := sort.Search(maxTitle-shortestName, func(cut int) bool { return fits(cutBy(cut)) })
	return Clip(cutBy(leastCut), maxTitle)
}

// brief is a headline whose Chinese does not repeat the names that the English beside it has.
func (p Pull) brief(longestKey int, tag string) Phrase {
	headline := p.headline(longestKey, tag)
	if len(p.Languages) > 1 {
		headline.ZH = p.verb().ZH + "镜像"
	}
	return headline
}

func (p Pull) title(headline Phrase) string {
	halves := p.voice().Pick(headline)
	if p.Style == Classic {
		return strings.TrimSpace(p.Prefix + " " + strings.Join(halves, " / "))
	}
	for i, half := range halves {
		halves[i] = strings.TrimSpace(p.Prefix + " " + half)
	}
	return strings.Join(halves, " / ")
}

func (p Pull) headline(longestKey int, tag string) Phrase {
	if p.Plain {
		return p.plainHeadline(tag)
	}
	var keys []string
	for _, move := range p.Moves {
		keys = append(keys, move.Keys...)
	}
	key, first := Clip(Inert(Plain(keys[0])), longestKey), p.Moves[0]
	subject := Phrase{key, key + " "}
	notMTP := func(other string) bool { return !strings.HasPrefix(other, keys[0]+"-mtp") }
	switch {
	case slices.ContainsFunc(keys[1:], notMTP):
		subject = Phrase{fmt.Sprintf("%s (+%d more)", key, len(keys)-1), fmt.Sprintf("%s 等 %d 个配方", key, len(keys))}
	case len(keys) > 1:
		subject = Phrase{key + " (+mtp)", key + " (+mtp) "}
	}
	switch {
	case slices.ContainsFunc(p.Moves, func(m Move) bool { return m.Product != first.Product }):
		return Phrase{"%s %s images", "%s %s的镜像"}.With(p.looseVerb(), subject)
	case slices.ContainsFunc(p.Moves, func(m Move) bool { return m.To.Tag != first.To.Tag }):
		return Phrase{"%s %s %s images", "%s %s的 %s 镜像"}.With(p.looseVerb(), subject, Plain(first.Product))
	}
	return Phrase{"%[3]s %[1]s %[2]s image to %[4]s", "将 %s的 %s 镜像%s至 %s"}.With(subject, Plain(first.Product), p.verb(), tag)
}

func (p Pull) plainHeadline(tag string) Phrase {
	first := p.Moves[0]
	switch {
	case slices.ContainsFunc(p.Moves, func(m Move) bool { return m.Product != first.Product }):
		return Phrase{"%s container images", "%s容器镜像"}.With(p.looseVerb())
	case slices.ContainsFunc(p.Moves, func(m Move) bool { return m.To.Tag != first.To.Tag }):
		return Phrase{"%s %s images", "%s %s 镜像"}.With(p.looseVerb(), Plain(first.Product))
	}
	return Phrase{"%[2]s %[1]s image to %[3]s", "将 %s 镜像%s至 %s"}.With(Plain(first.Product), p.verb(), tag)
}

var (
	upgrade  = Phrase{"Update", "升级"}
	change   = Phrase{"Update", "更新"}
	rollBack = Phrase{"Roll back", "回退"}
)

func (m Move) verb() Phrase {
	if m.Backwards {
		return rollBack
	}
	return upgrade
}

// verb is that of all moves, if they agree.
func (p Pull) verb() Phrase {
	first := p.Moves[0].verb()
	if slices.ContainsFunc(p.Moves, func(m Move) bool { return m.verb() != first }) {
		return change
	}
	return first
}

// looseVerb is for a headline that names no target.
func (p Pull) looseVerb() Phrase {
	if p.verb() == rollBack {
		return rollBack
	}
	return change
}

// CommitMessage has an English subject.
func (p Pull) CommitMessage() string {
	const longestKey = 256
	headline := p.headline(longestKey, p.Moves[0].To.Tag)
	message := headline.EN + "\n\n"
	if p.Conventional {
		message = "chore(deps): " + strings.ToLower(message[:1]) + message[1:]
	} else if slices.Contains(p.Languages, "zh") {
		message += headline.ZH + "\n\n"
	}
	return message + Inert(strings.Join(p.Descriptions(), "\n")) + "\n"
}

// Descriptions are the lines of the changelog entry. Only a change of a launch has Chinese too.
func (p Pull) Descriptions() []string {
	var lines []string
	for _, m := range p.Moves {
		from, to := m.From.label(), m.To.label()
		if m.From.Repository != m.To.Repository {
			from, to = m.From.Repository+":"+from, m.To.Repository+":"+to
		}
		if m.Nightly {
			from += " (" + m.From.day() + ")"
			to += " (" + m.To.day() + ", " + m.To.Digest + ")"
		}
		if line := fmt.Sprintf("%s %s image from %s to %s", m.verb().EN, Plain(m.Product), from, to); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, line := range slices.Concat(lists.Map(p.Repairs, Repair.Line), lists.Map(p.Tuned, Tuned.Line)) {
		if lines = append(lines, line.EN); slices.Contains(p.Languages, "zh") {
			lines = append(lines, line.ZH)
		}
	}
	return lines
}

func (i Image) label() string {
	if i.ByDigest {
		return strings.TrimPrefix(i.Tag+"@"+i.Digest, "@")
	}
	return cmp.Or(i.Tag, "no tag")
}

func (i Image) day() string {
	switch {
	case !i.Pushed.IsZero():
		return Date(i.Pushed)
	case i.Gone:
		return "no longer in the registry"
	}
	return "date unknown"
}

func (i Image) name() string { return Code(strings.TrimSuffix(i.Repository+":"+i.Tag, ":")) }

// Conventions are how a repository wants its pull requests worded.
type Conventions struct {
	Plain        bool // It speaks of files and checks, and not of recipes and sweeps.
	Prefix       string
	Languages    []string
	Style        Style
	Conventional bool // The commit's subject has a type, and all of it is English.
	Disclosure   bool // The body says that no AI model wrote it.
}

// A Style is a layout of the title and the body.
type Style string

// The styles.
const (
	Classic Style = "classic" // Headings, and the Chinese under one of its own.
	Folded  Style = "folded"  // The change first; proofs and Chinese open on a click.
)

func (c Conventions) voice() Voice { return Voice{c.Languages, c.Style != Classic, c.Plain} }
