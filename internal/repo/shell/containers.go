package shell

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/launch"
	"github.com/imagebump/imagebump/internal/repo/site"
)

// startsContainer follows a command that runs another in an image, and reports whether this is one.
func (c caller) startsContainer(name string) bool {
	words := c.words[1:]
	if len(words) > 0 && words[0].Value == "container" {
		words = words[1:]
	}
	verb := append(launch.Values(texts(words)), "")[0]
	isDocker := slices.Contains([]string{"docker", "podman", "nerdctl"}, name) || name == launch.Unknown && verb == "run"
	switch {
	case isDocker && (verb == "run" || verb == "create"):
		c.dockerRun(words[1:])
	case isDocker && verb == "exec", name == "enroot" && verb == "start":
		_, operands := options(words[1:])
		c.call(operands[min(1, len(operands)):], c.input)
	case name == "srun":
		c.srun(words)
	case (name == "apptainer" || name == "singularity") && (verb == "exec" || verb == "run"):
		c.apptainer(verb, words[1:])
	default:
		return false
	}
	return true
}

// An option is one of a program that runs containers.
type option struct {
	name  string
	value launch.Text
}

// switches are the options of docker, srun, enroot and apptainer that take no value.
var switches = regexp.MustCompile(`^(-[ditPlu]*[ditP]|--(rm|detach|interactive|tty|privileged|init|read-only|publish-all|replace|quiet|oom-kill-disable|` +
	`exclusive|overlap|pty|unbuffered|overcommit|oversubscribe|exact|kill-on-bad-exit|(no-)?container-(mount-home|remap-root|writable|readonly|entrypoint)|` +
	`root|rw|nv|rocm|cleanenv|containall|fakeroot|writable(-tmpfs)?|no-[\w-]+))$`)

// options cuts a command into its options and what follows them.
func options(words []word) (all []option, operands []word) {
	for len(words) > 0 {
		w := words[0]
		name, value, hasValue := w.Cut("=")
		switch {
		case w.HoldsArguments(""): // Further options, most likely.
		case !strings.HasPrefix(w.Value, "-"):
			return all, words
		case len(w.Value) > 2 && w.Value[1] != '-' && !switches.MatchString(w.Value): // As in -p8000:8000.
			all = append(all, option{name: w.Value[:2], value: w.From(2)})
		case hasValue || switches.MatchString(w.Value) || len(words) == 1 || strings.HasPrefix(words[1].Value, "-"):
			all = append(all, option{name: name.Value, value: value})
		default:
			all, words = append(all, option{name: w.Value, value: words[1].Text}), words[1:]
		}
		words = words[1:]
	}
	return all, nil
}

func (c caller) dockerRun(words []word) {
	given, operands := options(words)
	// An option that we do not know may have taken the image for its value.
	if at := slices.IndexFunc(words, func(w word) bool { return c.EngineOf(w.Value) != "" }); at >= 0 {
		given, _ = options(words[:at])
		operands = words[at:]
	}
	if len(operands) == 0 {
		return
	}
	container := launch.Container{Image: operands[0].Text}
	// An option that is not known may set anything.
	container.IsGuess = slices.ContainsFunc(words[:len(words)-len(operands)], func(w word) bool { return w.HoldsArguments("") }) ||
		slices.ContainsFunc(given, func(o option) bool { return o.name == "--entrypoint" && o.value.IsConditional() })
	container.Machine.HasDefaultMemory = !container.IsGuess
	for _, o := range given {
		switch o.name {
		case "--ipc", "--shm-size", "--pod":
			container.Machine.HasDefaultMemory = false
		case "--gpus":
			container.Machine.GPUs = CountOfGPUs(o.value.Value)
		case "--name":
			container.Name = o.value.Setting().Value
		case "-e", "--env":
			container.Env = append(container.Env, c.passed(o.value)...)
		case "--env-file":
			c.addEnvFile(&container, o.value)
		case "-v", "--volume", "--mount":
			c.addMount(&container, o.value.Value)
		case "-w", "--workdir":
			container.WorkDir = o.value.Value
		case "--entrypoint":
			container.HasEntrypoint, container.Entrypoint = true, o.value.Fields()
		}
	}
	if slices.ContainsFunc(given, func(o option) bool { return strings.Contains(o.value.Value, "/dev/shm") }) {
		container.Machine.HasDefaultMemory = false
	}
	c.start(container, operands[1:])
}

var devices = regexp.MustCompile(`^"?device=[\w-]+(,\d+|,GPU-[\w-]+)*"?$`)

// CountOfGPUs reads Docker's `2` or `device=0,1`, and returns 0 for anything else.
func CountOfGPUs(spelt string) int {
	if devices.MatchString(spelt) && !strings.Contains(spelt, "all") {
		return 1 + strings.Count(spelt, ",")
	}
	count, _ := strconv.Atoi(spelt)
	return max(count, 0)
}

// passed reads NAME=value, or a NAME that is handed on.
func (c caller) passed(setting launch.Text) []launch.Assignment {
	name, value, hasValue := setting.Cut("=")
	if !hasValue {
		value = launch.UnknownAt(name)
		if v, isSet := c.scope.get(name.Value); isSet {
			value = launch.Join(" ", v.values...)
		}
	}
	return []launch.Assignment{{Name: name, Value: value}}
}

func (c caller) addEnvFile(container *launch.Container, name launch.Text) {
	for _, line := range c.contentOf(name).Lines() { // One that is absent has secrets, as a rule.
		if line = line.Trim(); assignment.MatchString(line.Value) {
			container.Env = append(container.Env, c.passed(line)...)
		}
	}
}

var mountField = regexp.MustCompile(`(?:^|,)(source|src|target|dst|destination)=([^,]*)`)

// addMount reads source:target, or the fields of --mount.
func (c caller) addMount(container *launch.Container, spelt string) {
	source, rest, _ := strings.Cut(spelt, ":")
	target, _, _ := strings.Cut(rest, ":")
	for _, field := range mountField.FindAllStringSubmatch(spelt, -1) {
		if name, value := field[1], field[2]; strings.HasPrefix(name, "s") {
			source = value
		} else {
			target = value
		}
	}
	target = cmp.Or(target, source)
	container.Mounts = append(container.Mounts, launch.Mount{Target: target, Sources: c.nearScript(source)})
	for _, name := range slices.Sorted(maps.Keys(c.written)) {
		if within, isMounted := strings.CutPrefix(name, path.Clean(source)); isMounted || !path.IsAbs(name) && path.Base(source) == name {
			if !isMounted {
				within = ""
			}
			container.Mounts = append(container.Mounts, launch.Mount{Target: target + within, Content: new(c.written[name])})
		} else if !path.IsAbs(name) && slices.Contains([]string{".", launch.Unknown}, path.Clean(source)) {
			container.Mounts = append(container.Mounts, launch.Mount{Target: path.Join(target, name), Content: new(c.written[name])})
		}
	}
}

func (c caller) srun(words []word) {
	given, command := options(lists.Where(words, func(w word) bool { return w.Value != "-l" && w.Value != "--label" })) // Docker's take a value, and these do not.
	container := launch.Container{HasEntrypoint: true, Env: c.scope.environment()}
	for _, o := range given {
		switch o.name {
		case "--container-image":
			container.Image = o.value
		case "--container-mounts":
			for mount := range strings.SplitSeq(o.value.Value, ",") {
				c.addMount(&container, mount)
			}
		case "--container-workdir":
			container.WorkDir = o.value.Value
		case "--container-entrypoint":
			container.HasEntrypoint = false
		case "--gres", "--gpus", "--gpus-per-node", "--constraint":
			container.GPU = o.value
		}
	}
	c.startOrStay(container, command)
}

func (c caller) apptainer(verb string, words []word) {
	given, operands := options(words)
	if len(operands) == 0 {
		return
	}
	container := launch.Container{Image: operands[0].Text, HasEntrypoint: verb == "exec", Env: c.scope.environment()}
	for _, o := range given {
		switch o.name {
		case "--env":
			container.Env = append(container.Env, c.passed(o.value)...)
		case "-B", "--bind":
			c.addMount(&container, o.value.Value)
		}
	}
	c.startOrStay(container, operands[1:])
}

// startOrStay takes a command for the script's own unless it names an image:
// a .sqsh or .sif file is one that the script has made of its pin.
func (c caller) startOrStay(container launch.Container, command []word) {
	image := container.Image.Value
	if image != "" && !strings.HasSuffix(image, ".sqsh") && !strings.HasSuffix(image, ".sif") && container.Image.IsKnown() {
		c.start(container, command)
		return
	}
	outer := c.container.Mounts
	c.container.Mounts = slices.Concat(outer, container.Mounts)
	c.call(command, c.input)
	c.container.Mounts = outer
}

func (c caller) start(container launch.Container, command []word) {
	if file, err := c.Read(c.script); err == nil {
		container.Files = []*site.File{file}
	}
	inner := c.newMachine(container)
	inner.conditional, inner.depth, inner.steps = c.conditional, c.depth, c.steps
	inner.followCommand(command, c.input)
	c.steps, c.containers = inner.steps, append(c.containers, inner.finish())
}
