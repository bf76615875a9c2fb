package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/imagebump/imagebump/internal/sandbox"
)

var (
	simulatedDays = flag.Int("simulation.days", 0, "how many days to simulate (default a short time)")
	simulatedSeed = flag.Uint64("simulation.seed", 1, "the simulation's seed")
)

const maxOpen, maxPerSKU, maxSweeps = 4, 2, 2

// inAYear is what a year must have had, of the world's doings and of the bot's.
var inAYear = []string{
	"omitted tags", "empty answers", "rewritten bodies", "early labels", "refusals", "merges during a run", "reopenings", "granted",
	"open", "rebuild", "relabel", "replace", "close", "diagnose", "retry",
}

// A simulation is upstream, the maintainers and the weather, all drawn from one seed.
type simulation struct {
	*world
	random    *rand.Rand
	interval  time.Duration
	version   int
	nightlies []string
	pushed    int

	personal  map[int]string // The last commit of a person on each pull request.
	reopened  map[int]bool
	reruns    map[int]int      // That people have ticked.
	wished    map[string]bool  // The families whose box people have ticked, until one opens.
	granted   map[int]bool     // The pull requests that opened so, past the budget and any refusal.
	refused   map[string]bool  // "key image" of all that was closed or reverted.
	targets   map[int][]target // As each marker had them, before anybody rewrote it.
	overtaken map[int]bool     // Pull requests whose bump was merged by hand while they were opened.
	seen      int              // The last pull request that was judged.
	tally     map[string]int
}

func TestSimulation(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct {
		interval time.Duration
		days     int
	}{"hourly": {time.Hour, 4}, "daily": {24 * time.Hour, 90}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if *simulatedDays > 0 {
				c.days = *simulatedDays
			}
			s := newSimulation(t, c.interval)
			s.Retention = 8 * day
			// A minute more keeps each run clear of the bot's own deadlines, which could else pass between it and its repetition.
			for due, end := s.Clock.Now(), s.Clock.Now().AddDate(0, 0, c.days); due.Before(end) && !t.Failed(); due = due.Add(c.interval + time.Minute) {
				s.Clock.Advance(due.Sub(s.Clock.Now()))
				s.upstream()
				s.maintainers()
				s.tickBoxes()
				s.runAndJudge()
			}
			t.Logf("seed %d, %d days: %v", *simulatedSeed, c.days, s.tally)
			if s.tally["open"] < maxOpen {
				t.Error("too little happened to show anything")
			}
			for _, what := range inAYear {
				if c.days >= 365 && s.tally[what] == 0 && !t.Failed() {
					t.Errorf("too little happened to show anything: no %q", what)
				}
			}
		})
	}
}

func newSimulation(t *testing.T, interval time.Duration) *simulation {
	var recipes string
	for _, r := range []string{"a h200", "a-mtp h200", "b h200", "c h200", "d b200", "e gb200"} {
		recipes += recipe(strings.Fields(r)[0], strings.Fields(r)[1], "v0.20.0")
	}
	recipes += recipe("m", "b200", nightly(0)) + recipe("n", "b200", nightly(0))
	return &simulation{
		world:  newWorld(t, twoImages, recipes, fmt.Sprintf("limits: {open: %d, per-sku: %d, sweeps: %d}\n%s", maxOpen, maxPerSKU, maxSweeps, oneRetry)),
		random: rand.New(rand.NewPCG(*simulatedSeed, uint64(interval))), interval: interval, version: 21,
		targets: map[int][]target{}, overtaken: map[int]bool{}, reopened: map[int]bool{}, reruns: map[int]int{},
		wished: map[string]bool{}, granted: map[int]bool{}, personal: map[int]string{}, refused: map[string]bool{}, tally: map[string]int{},
	}
}

// every makes something happen about once in so many days, and counts it.
func (s *simulation) every(days float64, what string) bool {
	happens := s.random.Float64() < s.interval.Hours()/24/days
	if happens {
		s.tally[what]++
	}
	return happens
}

func (s *simulation) newestRelease() string { return fmt.Sprintf("v0.%d.0", s.version) }

func (s *simulation) upstream() {
	if s.every(9, "releases") {
		s.version++
		s.Registry.Push(vllm, s.newestRelease(), s.Clock.Now(), "amd64", "arm64")
	}
	if s.every(1, "nightlies") {
		s.pushed++
		s.nightlies = append(s.nightlies, nightly(s.pushed))
		s.Registry.Push(vllm, nightly(s.pushed), s.Clock.Now(), "amd64", "arm64")
	}
	if len(s.nightlies) > 14 {
		s.Registry.Prune(vllm, s.nightlies[0])
		s.nightlies = s.nightlies[1:]
	}
}

var markedTarget = regexp.MustCompile(`"key":"([^"]+)","sku":"([^"]+)","from":"([^"]+)","to":"([^"]+)"`)

type target struct{ key, sku, from, to string }

func (s *simulation) targetsOf(p sandbox.Issue) []target {
	var all []target
	for _, m := range markedTarget.FindAllStringSubmatch(p.Body, -1) {
		all = append(all, target{m[1], m[2], m[3], m[4]})
	}
	if all != nil {
		s.targets[p.Number] = all
	}
	return s.targets[p.Number]
}

func (s *simulation) maintainers() {
	if s.every(2, "changelog entries") {
		s.appendEntry()
	}
	for _, p := range s.openPulls() {
		sweeps := append([]sandbox.Run{{}}, p.Sweeps()...)
		switch state := sweeps[len(sweeps)-1].State; {
		case state == sandbox.Running && s.every(3, "ended sweeps"):
			outcomes := []sandbox.State{sandbox.Green, sandbox.Green, sandbox.Green, sandbox.Failed, sandbox.Failed, sandbox.Cancelled}
			s.EndSweep(p.Number, outcomes[s.random.IntN(len(outcomes))], []string{clusterLog, engineLog, "unheard of"}[s.random.IntN(3)],
				measured(s.targetsOf(p)[0].key, strings.TrimPrefix(s.targetsOf(p)[0].to, vllm+":"), float64(90+s.random.IntN(20))))
		case state == sandbox.Green && s.every(2, "merges"):
			if s.Merge(p.Number) && s.random.IntN(5) == 0 {
				s.revert(p)
			}
		case s.every(15, "closures"):
			s.Decline(p.Number)
			s.refuse(p)
		case len(p.Sweeps()) == 0 && len(p.Labels) > 0 && !s.reopened[p.Number] && s.every(6, "reopenings"): // Without a label, an empty list of events has no witness.
			s.Decline(p.Number)
			s.Reopen(p.Number)
			s.reopened[p.Number] = true
		case s.every(25, "people's commits"):
			s.personal[p.Number] = s.Commit(p.Branch, "Fix a flag", sandbox.Files{fmt.Sprint("fix", p.Number): s.Clock.Now().String()})
		case s.every(40, "rewritten bodies"):
			s.Rewrite(p.Number, "Somebody's own words.")
		case s.every(60, "bumps by hand"):
			s.setImages(p, func(t target) string { return t.to })
		}
	}
}

var waitingFamily = regexp.MustCompile("(?m)^- \\[ \\] <!--box:\\w+-->`([\\w-]+)`")

// tickBoxes pauses, resumes, asks for reruns and for what waits, and has a stale bot close the dashboard.
func (s *simulation) tickBoxes() {
	if len(s.Issues()) == 0 {
		return
	}
	board := s.board()
	if isPaused := strings.Contains(board.Body, "[x] <!--box:pause"); isPaused && s.every(1, "resumptions") || !isPaused && s.every(20, "pauses") {
		s.Toggle(board.Number, "box:pause")
	}
	for _, p := range s.openPulls() {
		if strings.Contains(board.Body, fmt.Sprintf("-->#%d ", p.Number)) && s.every(3, "ticked reruns") {
			s.Toggle(board.Number, fmt.Sprintf("-->#%d ", p.Number))
			s.reruns[p.Number]++
		}
	}
	for _, line := range waitingFamily.FindAllStringSubmatch(board.Body, -1) {
		if s.every(12, "ticked openings") {
			s.wished[line[1]] = s.Toggle(board.Number, line[0])
		}
	}
	if s.every(4, "stale dashboards") {
		s.Expire(board.Number)
	}
}

func (s *simulation) setImages(p sandbox.Issue, image func(target) string) {
	recipes := s.Read(sandbox.Main, master)
	for _, t := range s.targetsOf(p) {
		recipes = regexp.MustCompile(`(?m)^`+t.key+`:\n.*`).ReplaceAllString(recipes, t.key+":\n  image: "+image(t))
	}
	s.Commit(sandbox.Main, "Change images by hand", sandbox.Files{master: recipes})
}

func (s *simulation) revert(p sandbox.Issue) {
	s.tally["reverts"]++
	s.setImages(p, func(t target) string { return t.from })
	s.refuse(p)
}

func (s *simulation) refuse(p sandbox.Issue) {
	for _, t := range s.targetsOf(p) {
		s.refused[t.key+" "+t.to] = true
	}
}

func (s *simulation) runAndJudge() {
	s.LosesLabelRuns = s.random.IntN(4) == 0
	before, outage, healthy := len(s.openPulls()), false, false
	switch weather := s.random.IntN(25); weather {
	case 4:
		s.tally["omitted tags"]++
		defer s.omitATag()()
	case 5, 6, 12:
		s.tally["empty answers"]++
		defer s.Inject(s.emptyAnswers(), sandbox.GitHubAPI)()
	case 13, 14:
		s.tally["artifact faults"]++
		defer s.Inject([]sandbox.Fault{sandbox.Hollow(), sandbox.Status(http.StatusForbidden)}[weather-13].On("/artifacts"), sandbox.GitHubAPI)()
	case 7:
		s.tally["refusals"]++
		defer s.Inject(sandbox.Status(http.StatusForbidden).When(sandbox.IsWrite), sandbox.GitHubAPI)()
	case 8, 9, 10, 11:
		defer s.Inject(s.meddle(weather%2 == 0), sandbox.GitHubAPI)()
	case 0, 1:
		outage = true
		s.tally["registry outages"]++
		defer s.Inject(sandbox.Status([]int{http.StatusServiceUnavailable, http.StatusUnauthorized}[weather]), sandbox.RegistryAPI, sandbox.HubAPI)()
	case 2, 3: // GitHub fails in mid-run, with or without carrying the writes out.
		s.tally["GitHub outages"]++
		fault := []sandbox.Fault{sandbox.Status(http.StatusBadGateway), sandbox.Lie(http.StatusBadGateway)}[weather-2]
		defer s.Inject(fault.After(s.random.Int64N(30)), sandbox.GitHubAPI)()
	default:
		healthy = true
	}
	o := s.execute(s.Context(), "run", "--format", "json")
	for _, outcome := range o.PullRequests {
		if outcome.Action != "none" && outcome.Action != "wait" && outcome.Action != "hold" {
			s.tally[string(outcome.Action)]++
		}
		if outcome.Verdict != "" {
			s.tally["seen "+outcome.Verdict]++
		}
	}
	s.tally["runs"]++
	switch writes := s.writesBesideTheBoard(); {
	case outage && (o.code != 1 || len(writes) > 0 || len(s.openPulls()) != before):
		s.Errorf("in an outage, the run exits %d and writes %q", o.code, writes)
	case healthy && o.code != 0:
		s.Errorf("the run exits %d: %s", o.code, o.stderr)
	case healthy && len(writes) > 0:
		if strings.Contains(s.board().Body, "\n- "+s.Clock.Now().Format(time.DateOnly)+" · ") { // A refused tick's line shows the refusal for one run.
			s.call(0, "run")
		}
		s.writesNothing("run")
	}
	if s.judge(); s.Failed() {
		s.Logf("on %v the run did %q", s.Clock.Now(), o.actions())
	}
}

// omitATag leaves a newest tag out of the registry's list, or the tag of an open
// pull request out of the Hub's too.
func (s *simulation) omitATag() (heal func()) {
	if open := s.openPulls(); len(open) > 0 && s.random.IntN(2) == 0 {
		if p := open[s.random.IntN(len(open))]; markedTarget.MatchString(p.Body) {
			return s.Inject(sandbox.Omit(strings.TrimPrefix(s.targetsOf(p)[0].to, vllm+":")), sandbox.RegistryAPI, sandbox.HubAPI)
		}
	}
	return s.Inject(sandbox.Omit(append([]string{s.newestRelease()}, s.nightlies...)[s.random.IntN(2)*len(s.nightlies)]), sandbox.RegistryAPI)
}

// emptyAnswers empties one kind of list: once, or for a whole run.
func (s *simulation) emptyAnswers() sandbox.Fault {
	fault := []sandbox.Fault{sandbox.Answer("{}"), sandbox.Hollow(), sandbox.Hollow(), sandbox.Hollow().Times(1).After(s.random.Int64N(3))}[s.random.IntN(4)]
	list := []string{"/check-runs", "/check-runs", "/pulls", "/pulls", "/events", "/actions/runs"}[s.random.IntN(6)]
	return fault.When(func(r *http.Request) bool { return r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, list) })
}

// meddle has somebody label a pull request the moment that it exists, or merge the same bump.
func (s *simulation) meddle(labels bool) sandbox.Fault {
	return sandbox.Fault(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(rw, r)
		p := s.Pulls()[len(s.Pulls())-1]
		if labels {
			s.tally["early labels"]++
			s.SetLabels(p.Number, sandbox.SweepLabel)
			return
		}
		s.tally["merges during a run"]++
		s.overtaken[p.Number] = true
		s.setImages(p, func(t target) string { return t.to })
	}).Times(1).When(func(r *http.Request) bool {
		return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/pulls")
	})
}
