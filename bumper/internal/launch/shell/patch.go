package shell

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/imagebump/imagebump/bumper/internal/site"
)

var (
	changesFiles = regexp.MustCompile(`\bgit\b.*\s(apply|am|cherry-pick)\b|\bpatch\s+(-|<)|\b(sed|perl)\s+(-\w+\s+)*-\w*i|\.write_text\(|\bcp\s.*(-packages|sgl-workspace)`)
	engineFiles  = regexp.MustCompile(`-packages/(vllm|sglang)\b|/sgl-workspace/sglang|^\+\+\+ (b/)?(python/)?(vllm|sglang)/|\b(vllm|sglang)\.__(file|path)__|find_spec\(["'](vllm|sglang)|\b(vllm|sglang)/[\w/]+\.py\b`)
)

// FindPatch returns the line at which a script changes files, if it also names the engine's own.
func FindPatch(file *site.File) *site.Site {
	var change *site.Site
	namesEngine := false
	for number, line := range file.Lines() {
		if bytes.HasPrefix(bytes.TrimSpace(line), []byte("#")) {
			continue
		}
		has := func(word string) bool { return bytes.Contains(line, []byte(word)) } // Far quicker than the patterns.
		if change == nil && slices.ContainsFunc([]string{"git", "patch", "sed", "perl", "write_text", "cp "}, has) && changesFiles.Match(line) {
			change = new(file.Line(number))
		}
		namesEngine = namesEngine || (has("vllm") || has("sglang")) && engineFiles.Match(line)
	}
	if !namesEngine {
		return nil
	}
	return change
}
