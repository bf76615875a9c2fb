package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine/python"
	"github.com/imagebump/imagebump/internal/lists"
)

// Readers says which variables the whole source of one version reads, outside its list of them.
type Readers struct {
	Paths    map[string]string // A file that reads each.
	Prefixes []string          `json:",omitempty"` // Of names that are put together.
	Metrics  []string          `json:",omitempty"` // One that ends in { is put together, and begins so.
}

// Reads reports whether setting a variable can have an effect. declared may be nil.
func (r *Readers) Reads(name string, declared *Variables) bool {
	declared = cmp.Or(declared, &Variables{})
	if len(r.Paths) == 0 { // There is nothing to go by but the list.
		return declared.Declares(name)
	}
	return slices.ContainsFunc(declared.meanings(name), func(other string) bool {
		return r.Paths[other] != "" || slices.Contains(declared.Used, other) ||
			slices.ContainsFunc(r.Prefixes, func(prefix string) bool { return strings.HasPrefix(other, prefix) })
	})
}

var readersFact = fact[Readers]{format: "readers-3", readers: map[string]factReader[Readers]{
	"sglang": {paths: []string{"python/sglang", "sgl-kernel/csrc", "sgl-kernel/include", "sgl-kernel/python", "rust"}, wants: mayReadVariables, digest: readersIn("SGL", "sglang:"), read: joinReaders},
	"vllm":   {paths: []string{"vllm", "csrc", "rust"}, wants: mayReadVariables, digest: readersIn("VLLM_", "vllm:"), read: joinReaders},
}}

func mayReadVariables(name string) bool {
	isCode := slices.Contains([]string{".py", ".cpp", ".cc", ".cu", ".cuh", ".h", ".hpp", ".rs"}, path.Ext(name))
	isAside := strings.Contains(name, "/test/") || strings.Contains(name, "/tests/") || strings.Contains(name, "/third_party/") ||
		strings.Contains(name, "/multimodal_gen/") && path.Base(name) != "envs.py" // It is large, and has its own list.
	return isCode && !isAside && name != vllmVariables && name != sglangVariables
}

// readersIn gives those of one file, as JSON. It looks only at the lines around each name, since the source is too large to parse for this.
func readersIn(prefix, metricPrefix string) func(path string, source []byte) []byte {
	return func(path string, source []byte) []byte {
		found := Readers{Paths: map[string]string{}}
		for _, rest := range bytes.Split(source, []byte(`"`+metricPrefix))[1:] {
			if metric := metricName.Find(rest); len(metric) > 1 {
				found.Metrics = append(found.Metrics, metricPrefix+strings.TrimSuffix(string(metric), `"`))
			}
		}
		for at := 0; ; {
			next := bytes.Index(source[at:], []byte(prefix))
			if next < 0 {
				break
			}
			m := mentionAt(source, at+next)
			at += next + len(m.name)
			switch {
			case strings.HasSuffix(m.before, `f"`) && strings.HasPrefix(m.after, "{") && strings.Count(m.name, "_") > 1:
				found.Prefixes = append(found.Prefixes, m.name)
			case found.Paths[m.name] == "" && isVariableName(m.name) && m.reads(isPython(path)) && !m.onlyWarns(source[at:]):
				found.Paths[m.name] = path
			}
		}
		digest, _ := json.Marshal(found) // Strings cannot fail.
		return digest
	}
}

func joinReaders(digests map[string][]byte) (Readers, error) {
	all := Readers{Paths: map[string]string{}}
	for _, path := range slices.Sorted(maps.Keys(digests)) {
		var own Readers
		if err := json.Unmarshal(digests[path], &own); err != nil {
			return all, err
		}
		for name := range own.Paths {
			all.Paths[name] = cmp.Or(all.Paths[name], path)
		}
		all.Prefixes, all.Metrics = lists.Add(all.Prefixes, own.Prefixes...), lists.Add(all.Metrics, own.Metrics...)
	}
	return all, nil
}

// A mention is a name, and the rest of its line.
type mention struct {
	before, name, after string
	isImported          bool // From envs.
}

func mentionAt(source []byte, at int) mention {
	const reach = 300
	before, rest := source[max(at-reach, 0):at], source[at:min(at+reach, len(source))]
	rest, _, _ = bytes.Cut(rest, []byte("\n"))
	after := bytes.TrimLeft(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
	return mention{before: string(before[bytes.LastIndexByte(before, '\n')+1:]), name: string(rest[:len(rest)-len(after)]), after: string(after), isImported: bytes.Contains(before, []byte("envs import")) && imports.Match(before)}
}

var (
	writes  = regexp.MustCompile(`^(["']\]\s*=[^=]|\.(set|override|clear)\()`)
	imports = regexp.MustCompile(`envs import (\([^)]*|.*)$`)
)

// reads is true of an attribute of envs, of an import from there, and of a string that is nothing but the name.
func (m mention) reads(isPython bool) bool {
	code := strings.TrimSpace(m.before)
	if strings.HasPrefix(code, "//") || isPython && (strings.HasPrefix(code, "#") || strings.Contains(code, " # ")) || writes.MatchString(m.after) {
		return false
	}
	isString := func(quote string) bool {
		return strings.HasSuffix(m.before, quote) && strings.HasPrefix(m.after, quote)
	}
	return isString(`"`) || isString(`'`) || isPython && (strings.HasSuffix(m.before, "envs.") || m.isImported)
}

var (
	warning  = regexp.MustCompile(`^\s*(logger\.warn|warnings\.warn)`)
	saysGone = regexp.MustCompile(`(?i)removed|no effect|ignored|no longer`)
)

// onlyWarns recognises an `if` whose whole block says that the variable is gone. rest follows the name.
func (m mention) onlyWarns(rest []byte) bool {
	const reach = 1500
	if !strings.HasPrefix(strings.TrimSpace(m.before), "if ") {
		return false
	}
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	lines := strings.Split(string(rest[:min(len(rest), reach)]), "\n")[1:]
	end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" && indent(line) <= indent(m.before) })
	if end >= 0 {
		lines = lines[:end]
	}
	block := strings.Join(lines, "\n")
	statements, err := python.Parse(block)
	return err == nil && len(statements) == 1 && warning.MatchString(block) && saysGone.MatchString(block)
}

var (
	metricName   = regexp.MustCompile(`^\w+["{]`)
	seriesSuffix = regexp.MustCompile(`_(total|bucket|sum|count|created|info)$`)
)

// Exports reports whether the version has a metric, or one of which it is a series.
func (r *Readers) Exports(series string) bool {
	base := seriesSuffix.ReplaceAllString(series, "")
	return slices.ContainsFunc(r.Metrics, func(metric string) bool {
		start, isComposed := strings.CutSuffix(metric, "{")
		return metric == series || metric == base || metric == base+"_total" || isComposed && strings.HasPrefix(series, start)
	})
}
