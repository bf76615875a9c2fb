package scan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/pin"
	"github.com/imagebump/imagebump/bumper/internal/shell"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// An argument is one item of a container's command line.
type argument struct {
	text string
	site func(offset int, text string) pin.Site
}

var shellName = regexp.MustCompile(`^(\S*/)?((ba|z|da)?sh|python[\d.]*|sleep|tail|ray|env|exec)(\s|$)`)

// addCommand adds the flags of a container. Without an entry point of its own,
// its arguments go to the image's, which is the engine.
func addCommand(launch *pin.Launch, entryPoint, arguments []argument) {
	all, engine := slices.Concat(entryPoint, arguments), ""
	if len(entryPoint) == 0 && len(arguments) > 0 && !shellName.MatchString(arguments[0].text) {
		engine = "vllm" // SGLang's images have none.
	}
	var words []shell.Word
	var sites []func(int, string) pin.Site
	add := func(a argument, offset int, text string) {
		words = append(words, shell.Word{Text: text, Offset: len(sites)})
		sites = append(sites, func(_ int, text string) pin.Site { return a.site(offset, text) })
	}
	for i, a := range all {
		switch isLine := strings.ContainsAny(a.text, " \n"); {
		case i > 0 && isLine && runsScript.MatchString(all[i-1].text):
			if script, err := shell.Read(a.text); err == nil {
				addScript(launch, script, a.site)
			}
		case isLine && !strings.HasPrefix(a.text, "{"):
			for _, at := range commandWord.FindAllStringIndex(a.text, -1) {
				add(a, at[0], strings.Trim(a.text[at[0]:at[1]], `"'`))
			}
		default:
			add(a, 0, a.text)
		}
	}
	for _, f := range shell.Flags(words, engine) {
		launch.Flags = append(launch.Flags, shellFlag(f, sites[f.Offset]))
	}
}

var (
	runsScript  = regexp.MustCompile(`^-\w*c$`)
	commandWord = regexp.MustCompile(`'\{[^']*\}'|[^\s"'\\]+`)

	instruction = regexp.MustCompile(`(?im)^[ \t\x{feff}]*(FROM|CMD|ENTRYPOINT)\s((?:.*\\[ \t\r]*\n)*.*)`)
	jsonString  = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"`)
)

// A stage is one of a Dockerfile.
type stage struct {
	offset int
	launch *pin.Launch
}

func stagesOf(file textFile, p passage) (stages []stage) {
	var commands []map[string][]argument
	patch := findPatch(file.File)
	for _, at := range instruction.FindAllStringSubmatchIndex(p.text, -1) {
		keyword, rest := strings.ToUpper(p.text[at[2]:at[3]]), p.text[at[4]:at[5]]
		if keyword == "FROM" || len(stages) == 0 {
			stages, commands = append(stages, stage{at[0], &pin.Launch{File: file.File, Patch: patch}}), append(commands, map[string][]argument{})
		}
		items := [][]int{{0, 0, 0, len(rest)}}
		if strings.HasPrefix(strings.TrimSpace(rest), "[") {
			items = jsonString.FindAllStringSubmatchIndex(rest, -1)
		}
		commands[len(commands)-1][keyword] = lists.Map(items, func(item []int) argument {
			return argument{rest[item[2]:item[3]], func(offset int, text string) pin.Site { return file.site(at[4]+item[2]+offset, text) }}
		})
	}
	for i, command := range commands {
		addCommand(stages[i].launch, command["ENTRYPOINT"], command["CMD"])
	}
	return stages
}

// launchAt returns that of the stage around an offset. An ARG above all stages is for the last.
func launchAt(stages []stage, offset int) *pin.Launch {
	for _, s := range slices.Backward(stages) {
		if s.offset <= offset || offset < stages[0].offset {
			return s.launch
		}
	}
	return nil
}
