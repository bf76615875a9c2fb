package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/bumper/internal/shell"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/internal/base/lists"
)

// An Argument is one item of a container's command line.
type Argument struct {
	Text   string
	SiteOf func(offset int, text string) site.Site
}

var shellName = regexp.MustCompile(`^(\S*/)?((ba|z|da)?sh|python[\d.]*|sleep|tail|ray|env|exec)(\s|$)`)

// AddCommand adds the flags of a container. Without an entry point of its own,
// its arguments go to the image's, which is the engine.
func AddCommand(launch *Launch, entryPoint, arguments []Argument) {
	all, engine := slices.Concat(entryPoint, arguments), ""
	if len(entryPoint) == 0 && len(arguments) > 0 && !shellName.MatchString(arguments[0].Text) {
		engine = "vllm" // SGLang's images have none.
	}
	var words []shell.Word
	var sites []func(int, string) site.Site
	add := func(a Argument, offset int, text string) {
		words = append(words, shell.Word{Text: text, Offset: len(sites)})
		sites = append(sites, func(_ int, text string) site.Site { return a.SiteOf(offset, text) })
	}
	for i, a := range all {
		switch isLine := strings.ContainsAny(a.Text, " \n"); {
		case i > 0 && isLine && runsScript.MatchString(all[i-1].Text):
			if script, err := shell.Read(a.Text); err == nil {
				addScript(launch, script, a.SiteOf)
			}
		case isLine && !strings.HasPrefix(a.Text, "{"):
			for _, at := range commandWord.FindAllStringIndex(a.Text, -1) {
				add(a, at[0], strings.Trim(a.Text[at[0]:at[1]], `"'`))
			}
		default:
			add(a, 0, a.Text)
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

// A Stage is one of a Dockerfile.
type Stage struct {
	offset int
	launch *Launch
}

// Stages reads a Dockerfile, whose code is its text with the comments blanked.
func Stages(file *site.File, code string) (stages []Stage) {
	var commands []map[string][]Argument
	patch := findPatch(file)
	for _, at := range instruction.FindAllStringSubmatchIndex(code, -1) {
		keyword, rest := strings.ToUpper(code[at[2]:at[3]]), code[at[4]:at[5]]
		if keyword == "FROM" || len(stages) == 0 {
			stages, commands = append(stages, Stage{at[0], &Launch{File: file, Patch: patch}}), append(commands, map[string][]Argument{})
		}
		items := [][]int{{0, 0, 0, len(rest)}}
		if strings.HasPrefix(strings.TrimSpace(rest), "[") {
			items = jsonString.FindAllStringSubmatchIndex(rest, -1)
		}
		commands[len(commands)-1][keyword] = lists.Map(items, func(item []int) Argument {
			return Argument{rest[item[2]:item[3]], func(offset int, text string) site.Site { return file.At(at[4]+item[2]+offset, text) }}
		})
	}
	for i, command := range commands {
		AddCommand(stages[i].launch, command["ENTRYPOINT"], command["CMD"])
	}
	return stages
}

// At returns that of the stage around an offset. An ARG above all stages is for the last.
func At(stages []Stage, offset int) *Launch {
	for _, s := range slices.Backward(stages) {
		if s.offset <= offset || offset < stages[0].offset {
			return s.launch
		}
	}
	return nil
}
