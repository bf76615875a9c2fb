package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/tree"
	"github.com/imagebump/imagebump/internal/text"
)

// A caller follows one command, once its words are known.
type caller struct {
	*machine
	words []word
	input *launch.Text // What its standard input has, if that is known.
}

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ash"}, name)
}

func isPython(name string) bool { return strings.TrimRight(name, "0123456789.") == "python" }

var wrappers = strings.Fields("exec env nohup sudo setsid stdbuf timeout numactl taskset nice tini dumb-init command time")

// isWrapper recognises a program that runs the command after its own options.
func isWrapper(name string) bool { return slices.Contains(wrappers, name) }

var idlePrograms = strings.Fields(`: [ test true false sleep tail wait cd pwd ls mkdir rm cp mv ln chmod chown touch date hostname ulimit
	trap kill pkill pgrep grep sed awk tar unzip curl wget git pip pip3 uv apt apt-get ray hf huggingface-cli nvidia-smi rocm-smi
	dirname basename realpath readlink which seq ssh-keygen service sshd lmcache_server lmcache_controller mooncake_master`)

// isIdle recognises a program that starts no engine.
func isIdle(name string) bool { return slices.Contains(idlePrograms, name) }

func (c caller) follow() {
	name, rest := path.Base(c.words[0].Value), c.words[1:]
	if f := c.functions[c.words[0].Value]; f != nil && !f.running {
		if !c.skips(f) {
			c.callFunction(f, texts(rest), true)
		}
		return
	}
	if c.words[0].Value == "" || c.builtin(name, rest) {
		return
	}
	switch {
	case isWrapper(name), assignment.MatchString(c.words[0].Value), name == "uv" && len(rest) > 0 && rest[0].Value == "run":
		c.unwrap()
	case c.source.Value != "" && lostFlag.MatchString(c.words[0].Value): // Outside a script, an entry point gets it.
		c.addGap(c.words[0].Text, text.LineOfFlags(strings.Split(c.words[0].Value, "=")[0]))
	case isShell(name):
		c.shell(rest)
	case name == "ssh":
		c.ssh(rest)
	case c.startsContainer(name):
	case !isIdle(name) && c.startsEngine():
	case strings.HasSuffix(name, ".sh") || strings.Contains(c.words[0].Value, "/") && c.isScript(c.words[0].Value):
		c.runScript(c.words[0], rest, false)
	default:
		c.program(name)
	}
}

var (
	assignment = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	// lostFlag matches what is no program's name, and stands there since the line above lacks its backslash.
	lostFlag = regexp.MustCompile(`^--[a-z]`)
	// wrapperOperand matches the options and the numbers of a wrapper.
	wrapperOperand = regexp.MustCompile(`^(-.*|[\d.,-]+[smhd]?|\x00[smhd]?|run)$`)
)

// unwrap follows the command after a wrapper, with the variables that stand before it.
func (c caller) unwrap() {
	words := c.words
	if !assignment.MatchString(words[0].Value) {
		words = words[1:]
	}
	if c.words[0].Value == "command" && len(words) > 0 && words[0].Value == "-v" {
		c.print(launch.UnknownAt(c.words[0].Text))
		return
	}
	c.subshell(func() {
		for ; len(words) > 1 && (assignment.MatchString(words[0].Value) || wrapperOperand.MatchString(words[0].Value)); words = words[1:] {
			if name, value, _ := words[0].Cut("="); assignment.MatchString(words[0].Value) {
				c.scope.set(name.Value, variable{name: name, values: []launch.Text{value}, exported: true})
			}
		}
		c.call(words, c.input)
	})
}

// shell follows `sh -c`, a script, or what comes on standard input.
func (c caller) shell(words []word) {
	hasCommand := false
	for ; len(words) > 0 && strings.HasPrefix(words[0].Value, "-"); words = words[1:] {
		option := words[0].Value
		hasCommand = hasCommand || !strings.HasPrefix(option, "--") && strings.Contains(option, "c")
		if strings.HasSuffix(option, "o") && len(words) > 1 { // As in -o pipefail.
			words = words[1:]
		}
	}
	switch {
	case len(words) > 0 && hasCommand:
		c.inChild(texts(words[min(2, len(words)):]), func() { c.runCommands(words[0].Text) })
	case len(words) > 0:
		c.runScript(words[0], words[1:], false)
	case c.input != nil:
		c.inChild(nil, func() { c.runCommands(*c.input) })
	}
}

// ssh follows the command for another machine, whose shell reads it once more.
func (c caller) ssh(words []word) {
	for len(words) > 1 && strings.HasPrefix(words[0].Value, "-") {
		if takesValue := len(words[0].Value) == 2 && strings.ContainsAny(words[0].Value, "bcDEeFIiJLlmOopQRSWw"); takesValue {
			words = words[1:]
		}
		words = words[1:]
	}
	command := launch.Join(" ", texts(words[min(1, len(words)):])...)
	if fields := command.Fields(); c.input != nil && (len(fields) == 0 || isShell(path.Base(fields[0].Value))) {
		command = *c.input
	}
	c.inChild(nil, func() { c.runCommands(command) })
}

// inChild follows commands in another process, which has arguments of its own.
func (c caller) inChild(given []launch.Text, commands func()) {
	c.subshell(func() {
		c.scope.set(arguments, variable{values: given, isArray: true})
		commands()
	})
}

// runCommands follows a string as commands.
func (c caller) runCommands(commands launch.Text) {
	if commands.Value != "" {
		c.run(commands)
	}
}

var shebang = regexp.MustCompile(`^#!.*\b(ba|z|k|da)?sh\b`)

func (c caller) isScript(name string) bool {
	content, _, err := c.open(name)
	return err == nil && shebang.MatchString(content.Value)
}

// runScript follows a script that is run or sourced.
func (c caller) runScript(name word, given []word, sourced bool) {
	content, file, err := c.open(name.Value)
	switch {
	case err != nil && !sourced:
		c.program(path.Base(name.Value))
		return
	case err != nil && c.conditional && path.Ext(name.Value) == ".env": // What it would set is a gap where it is used.
		return
	case err != nil && !isOfImage(name.Value):
		c.gaps = lists.Add(c.gaps, tree.GapOf(name.Text, err))
		return
	case err != nil:
		return
	case file != nil && slices.Contains(c.running, file.Path):
		c.addGap(name.Text, text.Cycle(file.Path))
		return
	}

	outerScript, outerRunning := c.script, c.running
	if file != nil {
		c.visit(file)
		c.script, c.running = file.Path, append(slices.Clone(c.running), file.Path)
	}
	if sourced {
		c.until(returned, func() { c.runCommands(content) })
	} else {
		c.inChild(texts(given), func() { c.runCommands(content) })
	}
	c.script, c.running = outerScript, outerRunning
}

var profile = regexp.MustCompile(`^(/(etc|opt|usr|root|home)/|~)|/(activate|\.bashrc|\.profile|conda\.sh|\.cargo/env)$`)

// isOfImage recognises a file that sets a machine up, and has no arguments of ours.
func isOfImage(name string) bool { return profile.MatchString(name) }

var joinsCluster = regexp.MustCompile(`multi-node-serving\.sh (worker|leader)|KUBERAY_GEN_RAY_START_CMD`)

// enginesTool matches the engines' programs that are no server of a model.
var enginesTool = regexp.MustCompile(`^(vllm|sglang) [a-z]|-m (sglang\.bench|sglang_router|vllm\.benchmarks)`)

// program notes a command that is no engine's.
func (c caller) program(name string) {
	at := c.words[0].Site()
	spelt := append([]string{name}, launch.Values(texts(c.words[1:]))...)
	c.print(launch.UnknownAt(c.words[0].Text))
	if name == "[" || name == "test" {
		return
	}
	c.addProgram(launch.Program{Site: at, Words: spelt, Conditional: c.conditional})
	c.noteOthers()
	for _, w := range c.words[1:] {
		if strings.HasSuffix(w.Value, ".py") { // It may patch the engine.
			if _, file, _ := c.open(w.Value); file != nil {
				c.visit(file)
			}
		}
	}
	if name == launch.Unknown {
		name = at.Text
	}
	if c.doubt == nil && !isIdle(name) && !enginesTool.MatchString(strings.Join(spelt, " ")) && !joinsCluster.MatchString(name+" "+strings.Join(launch.Values(texts(c.words)), " ")) {
		if script, found := lists.Find(spelt, func(w string) bool { return strings.HasSuffix(w, ".py") || strings.HasSuffix(w, ".sh") }); found {
			name = script
		}
		c.doubt = &launch.Gap{Site: at, Why: text.UnknownProgram(name)}
	}
}

// noteOthers records the flags of a command that is no engine's, unless it may hand them on. Those are left to the net.
func (c caller) noteOthers() {
	if c.mayHandOn() {
		return
	}
	for _, w := range c.words[1:] {
		if flag, isFlag := launch.FlagName(w.Text); isFlag {
			c.others = append(c.others, flag.Site())
		}
	}
}

// mayHandOn recognises `docker compose run`, and a command such as `kubectl run` that names an engine's image.
func (c caller) mayHandOn() bool {
	return slices.ContainsFunc(c.words, func(w word) bool {
		value := w.Value[strings.LastIndex(w.Value, "=")+1:]
		return value == "compose" || value == "docker-compose" || strings.Contains(value, "/") && c.EngineOf(value) != ""
	})
}
