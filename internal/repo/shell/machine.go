package shell

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// A machine is one container, or the host, while its commands are followed.
type machine struct {
	*Reader
	container launch.Container
	isHost    bool

	scope     *scope
	functions map[string]*function
	written   map[string]launch.Text // Files that commands have made, by name.
	output    *[]launch.Text         // Where echo writes, if anybody reads it.

	listeners int // How many substitutions, pipes and files wait for that output.

	source      launch.Text // Of the statements that are being followed.
	script      string      // The file that has them.
	running     []string    // The files that are being followed, outermost first.
	current     string      // The function that is being followed.
	conditional bool
	exportsAll  bool // After set -a.
	depth       int
	steps       int

	launches   []*launch.Launch
	containers []launch.Run // Those that it has started.
	programs   []launch.Program
	others     []site.Site
	patches    []site.Site
	files      []*site.File
	gaps       []launch.Gap
	doubt      *launch.Gap // The first command that may have started an engine unseen.

	intruder        *launch.Setting // A program that is named where the image may have an entry point.
	slurmImage, gpu launch.Text     // From #SBATCH.
}

// The limits on one container's commands.
const mostSteps, deepestCall, mostFlags = 200_000, 40, 10_000

func (r *Reader) newMachine(c launch.Container) *machine {
	m := &machine{
		Reader: r, container: c, scope: newScope(nil), functions: map[string]*function{}, written: map[string]launch.Text{},
		files: slices.Clone(c.Files), gaps: slices.Clone(c.Gaps), gpu: c.GPU,
	}
	for _, a := range c.Env {
		m.scope.set(a.Name.Value, variable{name: a.Name, values: []launch.Text{a.Value}, exported: true})
	}
	if len(c.Files) > 0 {
		m.script = c.Files[0].Path
	}
	m.followBuild()
	return m
}

// followBuild keeps the files that a build has written, and the programs that it ran. It starts nothing.
func (m *machine) followBuild() {
	gaps := m.gaps
	for _, commands := range m.container.Build {
		m.subshell(func() { m.run(commands) })
	}
	for i := range m.programs {
		m.programs[i].AtBuild = true
	}
	m.gaps, m.doubt, m.launches, m.containers, m.others = gaps, nil, nil, nil, nil
}

// spend reports whether there is room for one more step.
func (m *machine) spend(at launch.Text) bool {
	m.steps++
	if m.steps <= mostSteps && m.depth <= deepestCall && m.Spend(1) {
		return true
	}
	if !slices.ContainsFunc(m.gaps, func(g launch.Gap) bool { return g.Why == text.TooMuch }) {
		m.addGap(at, text.TooMuch)
	}
	return false
}

func (m *machine) addGap(at launch.Text, why text.Gap) {
	m.gaps = lists.Add(m.gaps, launch.Gap{Site: at.Site(), Why: why})
}

// finish gives each launch what the whole container did.
func (m *machine) finish() launch.Run {
	launches := m.launches
	if len(launches) == 0 {
		launches = []*launch.Launch{{}}
		if m.doubt != nil && len(m.gaps) == 0 {
			launches[0].Gaps = []launch.Gap{*m.doubt}
		}
	}
	settleConditions(launches)
	for _, l := range launches {
		l.Name, l.GPU, l.Programs = m.container.Name, m.gpu.Setting(), m.programs
		l.Intruder, l.Machine = m.intruder, m.container.Machine
		l.Files, l.Patches, l.Gaps = m.files, m.patches, lists.Add(l.Gaps, m.gaps...)
	}
	return launch.Run{Image: m.container.Image, Launches: launches, Others: m.others}
}

// settleConditions makes a flag unconditional that each of several branches passes.
func settleConditions(launches []*launch.Launch) {
	passes := map[string]int{}
	for _, l := range launches {
		sure := map[string]bool{}
		for _, flag := range l.Flags {
			sure[flag.Name] = sure[flag.Name] || !flag.Conditional
		}
		for name, isSure := range sure {
			if isSure {
				passes[name]++
			}
		}
	}
	for _, l := range launches {
		for i, flag := range l.Flags {
			inAll := len(launches) > 1 && passes[flag.Name] == len(launches)
			l.Flags[i].Conditional = flag.Conditional || l.Conditional && !inAll
		}
	}
}

// runMain follows a script whose arguments are not known.
func (m *machine) runMain(file *site.File) {
	m.visit(file)
	m.script, m.running = file.Path, []string{file.Path}
	m.runMainText(m.contents.Get(file, launch.OfFile))
}

func (m *machine) runMainText(source launch.Text) {
	m.readDirectives(source)
	if file, err := m.Read(m.script); err == nil {
		m.visit(file)
	}
	m.run(source)
	// A script may choose a function by its arguments.
	m.conditional, m.scope.ended = true, notEnded
	for _, name := range slices.Sorted(maps.Keys(m.functions)) {
		if f := m.functions[name]; !f.called && f.script == m.script {
			m.callFunction(f, nil, false)
		}
	}
}

// run follows source in the present scope.
func (m *machine) run(source launch.Text) {
	parsed := m.parse(source.Value)
	switch fault, isSyntax := errors.AsType[syntax.ParseError](parsed.err); {
	case errors.Is(parsed.err, tree.ErrTooMuch):
		m.addGap(source.Slice(0, 1), text.TooMuch)
	case isSyntax:
		at := min(int(fault.Pos.Offset()), len(source.Value)-1)
		m.addGap(source.Slice(at, at+1), text.Unparsed(m.script, errors.New(fault.Text)))
	case parsed.err != nil:
		m.addGap(source.Slice(0, 1), text.Unparsed(m.script, parsed.err))
	default:
		outer := m.source
		m.source = source
		m.depth++
		m.statements(parsed.file.Stmts)
		m.depth--
		m.source = outer
	}
}

// visit notes a file as a part of the launch.
func (m *machine) visit(file *site.File) {
	m.files = lists.Add(m.files, file)
	if patch := m.Reader.patches.Get(file.Path, func(string) *site.Site { return FindPatch(file) }); patch != nil {
		m.patches = lists.Add(m.patches, *patch)
	}
}

// open returns the content of a path that a command names, and its file if it is one of the repository's.
func (m *machine) open(name string) (content launch.Text, file *site.File, err error) {
	if content, found := m.written[path.Clean(name)]; found {
		return content, nil, nil
	}
	if way := m.presentFolder(); way != "" && way != "." && !path.IsAbs(name) && !strings.Contains(way+name, launch.Unknown) && (!m.isHost || !path.IsAbs(way)) {
		name = path.Join(way, name)
	}
	inContainer := tree.Beside(cmp.Or(m.container.WorkDir, "/"), name)
	var candidates []string
	for _, mount := range slices.Backward(m.container.Mounts) {
		rest, within := strings.CutPrefix(inContainer+"/", strings.TrimSuffix(path.Clean(mount.Target), "/")+"/")
		// The image's own working folder is not known, so a relative name may be that of any mounted file.
		mayBe := !path.IsAbs(name) && m.container.WorkDir == "" && strings.HasSuffix(mount.Target, "/"+path.Clean(name))
		switch {
		case mount.Content != nil && (within && rest == "" || mayBe):
			return *mount.Content, nil, nil
		case within || mayBe:
			if mayBe {
				rest = ""
			}
			candidates = append(candidates, lists.Map(mount.Sources, func(source string) string { return path.Join(source, rest) })...)
		}
	}
	if m.isHost || len(m.running) > 0 {
		candidates = append(candidates, m.nearScript(name)...)
	}
	err = fs.ErrNotExist
	for i, candidate := range candidates {
		file, readErr := m.Read(candidate)
		if readErr == nil {
			return m.contents.Get(file, launch.OfFile), file, nil
		}
		if i == 0 || errors.Is(readErr, tree.ErrTooMuch) {
			err = readErr
		}
	}
	return launch.Text{}, nil, err
}

// nearScript returns what a path may mean whose folder is not known, as after
// $(dirname "$0") or $PWD: the script's own folder, or one above it.
func (m *machine) nearScript(name string) []string {
	if at := strings.LastIndex(name, launch.Unknown); at >= 0 {
		name = "." + name[at+1:]
	}
	if path.IsAbs(name) {
		return nil
	}
	return tree.AtOrAbove(path.Dir(m.script), name)
}

var directive = regexp.MustCompile(`(?m)^#SBATCH[ \t]+(--[\w-]+)[= \t]+["']?([^\s"']+)`)

// readDirectives reads what a batch script asks of Slurm.
func (m *machine) readDirectives(source launch.Text) {
	if !strings.Contains(source.Value, "#SBATCH") { // Far quicker than the pattern.
		return
	}
	for _, at := range directive.FindAllStringSubmatchIndex(source.Value, -1) {
		name, value := source.Value[at[2]:at[3]], source.Slice(at[4], at[5])
		switch name {
		case "--container-image":
			m.slurmImage = value
		case "--gres", "--gpus", "--gpus-per-node", "--constraint":
			m.gpu = value
		}
	}
}

// followCommand follows the container's entry point with its arguments.
func (m *machine) followCommand(given []word, input *launch.Text) {
	c := m.container
	engineName := m.EngineOf(c.Image.Value)
	if !c.HasEntrypoint && takesArguments(engineName, given) {
		launcher{engine: engineName, entry: engine.OfImage}.start(m, c.Image, given)
		return
	}
	if !c.HasEntrypoint && engineName == "" {
		if guessed := engineOfBuild(c.Image, given); guessed != "" {
			m.addGap(c.Image, text.OwnBuild)
			launcher{engine: guessed, wrapped: true}.start(m, c.Image, given)
			return
		}
	}
	if !c.HasEntrypoint && !c.IsGuess && engineName != "" && len(given) > 0 && given[0].IsKnown() && !given[0].IsConditional() {
		m.intruder = new(given[0].Setting())
	}
	if len(c.Entrypoint) == 1 && strings.Contains(c.Entrypoint[0].Value, " ") { // An operator such as KubeRay hands it to a shell.
		m.run(launch.Join(" ", append(c.Entrypoint, texts(given)...)...))
		return
	}
	m.call(append(asWords(c.Entrypoint), given...), input)
}

func (m *machine) addProgram(program launch.Program) {
	if !slices.ContainsFunc(m.programs, func(p launch.Program) bool { return p.Site == program.Site }) {
		m.programs = append(m.programs, program)
	}
}
