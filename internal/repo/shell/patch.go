package shell

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/imagebump/imagebump/internal/lists"
	"github.com/imagebump/imagebump/internal/repo/site"
)

var (
	changesFiles = regexp.MustCompile(`\bgit\b.*\s(apply|am|cherry-pick)\b|\bpatch\s+(-|<)|\b(sed|perl)\s+(-\w+\s+)*-\w*i|\.write_text\(|\bcp\s.*(-packages|sgl-workspace)`)
	engineFiles  = regexp.MustCompile(`-packages/(vllm|sglang)\b|/sgl-workspace/sglang|^\+\+\+ (b/)?(python/)?(vllm|sglang)/|\b(vllm|sglang)\.__(file|path)__|find_spec\(["'](vllm|sglang)|\b(vllm|sglang)/[\w/]+\.py\b`)
)

// FindPatch returns the line at which a script changes files, if it also names the engine's own.
func FindPatch(file *site.File) *site.Site {
	if findLine(file, engineFiles, "-packages/", "/sgl-workspace/", "+++ ", "find_spec", "vllm/", "sglang/", "vllm.__", "sglang.__") == nil {
		return nil
	}
	return findLine(file, changesFiles, "git", "patch", "sed", "perl", "write_text", "cp ")
}

// findLine returns the first that matches and is no comment. Every match has one
// of the words, and to look for those is far quicker than the pattern.
func findLine(file *site.File, pattern *regexp.Regexp, words ...string) *site.Site {
	words = lists.Where(words, func(word string) bool { return bytes.Contains(file.Data, []byte(word)) })
	if len(words) == 0 {
		return nil
	}
	for number, line := range file.Lines() {
		has := func(word string) bool { return bytes.Contains(line, []byte(word)) }
		if slices.ContainsFunc(words, has) && !bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) && pattern.Match(line) {
			return new(file.Line(number))
		}
	}
	return nil
}
