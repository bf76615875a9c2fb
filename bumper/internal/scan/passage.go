package scan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/imagebump/imagebump/bumper/internal/product"
	"github.com/imagebump/imagebump/bumper/internal/site"
	"github.com/imagebump/imagebump/bumper/internal/tag"
)

// A passage is text in which images may be named: a whole file, or one YAML value.
type passage struct {
	raw    string
	text   string // The same with its comments blanked.
	siteOf func(offset int, text string) site.Site
}

func newPassage(raw string, siteOf func(int, string) site.Site) passage {
	return passage{raw, blankComments(raw), siteOf}
}

// blankComments keeps every offset. Slurm's directives only look like comments.
func blankComments(raw string) string {
	var out strings.Builder
	for line := range strings.Lines(raw) {
		code := line[:commentStart(line)]
		rest := strings.TrimSuffix(line[len(code):], "\n")
		out.WriteString(code + strings.Repeat(" ", len(rest)) + line[len(code)+len(rest):])
	}
	return out.String()
}

func commentStart(line string) int {
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"' || c == '\'':
			if i == 0 || !isWordByte(line[i-1]) { // Not the apostrophe of "it's".
				i += 1 + strings.IndexByte(line[i+1:], c)
			}
		case c != '#' || i == 0 && strings.HasPrefix(line, "#SBATCH"):
		case i == 0 || line[i-1] == ' ' || line[i-1] == '\t' || line[:i] == "\ufeff":
			return i
		}
	}
	return len(line)
}

func isWordByte(c byte) bool {
	return c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

// lineAround returns what stands before and after an offset on its line, within reason.
func (p passage) lineAround(offset int) (before, after string) {
	const reach = 400
	before, after = p.text[max(offset-reach, 0):offset], p.text[offset:min(offset+reach, len(p.text))]
	after, _, _ = strings.Cut(after, "\n")
	return before[strings.LastIndexByte(before, '\n')+1:], after
}

const (
	digestPattern = `sha256:[0-9a-f]{64}`
	valuePattern  = `\w[\w.-]*(?:@` + digestPattern + `)?`
)

var (
	imageName   = regexp.MustCompile(`(?:docker://)?(?:\w[\w.-]*(?::\d+)?[/#])?\w[\w./-]*`)
	literalRest = regexp.MustCompile(`^(?::\w(?:[\w.-]*\w)?)?(?:@` + digestPattern + `)?`)
	// variableRest is a tag with one variable: its prefix, the variable in three spellings, a default, its suffix, a digest.
	variableRest = regexp.MustCompile(`^:([\w.-]*)\$(?:(\w+)|\{\{\s*env\.(\w+)\s*\}\}|[{(](\w+)(?::?[-=](` + valuePattern + `)|:?\?[^}]*)?[})])([\w.-]*)(?:@(` + digestPattern + `))?`)
	// goesOn recognises a name or a tag of which we have seen only the beginning.
	goesOn     = regexp.MustCompile(`^[-.]*([\w$@{/*%<]|:[^\s]|\\\w*\$)`)
	pulls      = regexp.MustCompile(`(?i)(^\W*FROM\s+(--\S+\s+)*|image"?\s*[:= ]\s*["']?|\b(docker|podman)\s+(run|pull)\s.*\s|\b(docker|podman)\s+(run|pull)\s+)$`)
	nameBefore = regexp.MustCompile(`(\w[\w-]*)"?\s*[:=][\s"']*(\$\{\w+:?-)?$`)
	stageAfter = regexp.MustCompile(`(?i)^\S*\s+AS\s+([\w.-]+)`)
)

// references finds each tracked image that is named whole, or with its tag in one variable.
func (p passage) references(products product.Set, variables func() map[string][]site.Site) (found []finding) {
	for _, at := range imageName.FindAllStringIndex(p.text, -1) {
		name := p.text[at[0]:at[1]]
		if !slices.ContainsFunc(products, func(t *product.Product) bool { return strings.HasSuffix(name, ending(t)) }) || products.Of(tag.Reference{Name: name}) == nil {
			continue
		}
		before, after := p.lineAround(at[0])
		if strings.TrimRight(before, "/.-}$@") != before && !strings.HasSuffix(before, ":-") { // The name only ends in a tracked one.
			continue
		}
		rest := after[min(len(name), len(after)):]
		f, ok := p.throughVariable(name, rest, at[1], variables)
		if spelt := literalRest.FindString(rest); !ok && !goesOn.MatchString(rest[len(spelt):]) {
			f = finding{image: tag.ParseReference(name + spelt), sites: []site.Site{p.siteOf(at[0], name+spelt)}}
			ok = spelt != "" || pulls.MatchString(before) || strings.HasPrefix(name, "docker://")
		}
		if ok {
			f.lines = []int{p.siteOf(at[0], name).Line}
			f.label = cmp.Or(submatch(stageAfter, after), f.label, submatch(nameBefore, before))
			found = append(found, f)
		}
	}
	return found
}

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// throughVariable reads what follows a name at offset. A variable that is set twice could be either.
func (p passage) throughVariable(name, rest string, offset int, variables func() map[string][]site.Site) (finding, bool) {
	at := variableRest.FindStringSubmatchIndex(rest)
	if at == nil || goesOn.MatchString(rest[at[1]:]) {
		return finding{}, false
	}
	m := variableRest.FindStringSubmatch(rest)
	prefix, variable, fallback, suffix, digest := m[1], m[2]+m[3]+m[4], m[5], m[6], m[7]
	values := variables()[variable]
	if fallback != "" && !slices.ContainsFunc(values, func(value site.Site) bool { return value.Text != "" }) {
		values = []site.Site{p.siteOf(offset+at[10], fallback)}
	}
	if len(values) != 1 || values[0].Text == "" {
		return finding{}, false
	}
	value, digestSite := values[0], site.Site{}
	value.Prefix, value.Suffix = prefix, suffix
	if digest != "" {
		digestSite = p.siteOf(offset+at[14], digest)
	}
	f, ok := split(name, value, digestSite)
	f.label = variable
	return f, ok
}

// split joins an image whose parts stand apart. Either site may be zero.
func split(name string, tagSite, digestSite site.Site) (f finding, ok bool) {
	tagSite.Part, digestSite.Part = site.TagAndDigest, site.Digest
	image := name
	if digestSite.Text != "" {
		tagSite.Part = site.Tag
	}
	if tagSite.Text != "" {
		image, f.sites = image+":"+tagSite.Prefix+tagSite.Text+tagSite.Suffix, append(f.sites, tagSite)
	}
	if digestSite.Text != "" {
		image, f.sites = image+"@"+digestSite.Text, append(f.sites, digestSite)
	}
	f.image = tag.ParseReference(image)
	return f, len(f.sites) > 0 && f.image.Name == name
}

var (
	setting      = regexp.MustCompile(`(?m)(?:^[ \t\x{feff}]*|[;&]\s*|\$\{)(?:(?i:ARG|ENV|export|readonly|local|declare(?: -\w+)*)\s+)?(\w+)[ \t]*[:?]?=[ \t]*`)
	settingValue = regexp.MustCompile(`^["']?(?:\$\{\w+:?-["']?)?(` + valuePattern + `)["'}]*(?:[\s;]|$)`)
)

// addVariables adds each NAME=value. A value that is not spelt out has no text.
func (p passage) addVariables(variables map[string][]site.Site) {
	for _, at := range setting.FindAllStringSubmatchIndex(p.text, -1) {
		_, after := p.lineAround(at[1])
		var value site.Site
		if m := settingValue.FindStringSubmatchIndex(after); m != nil {
			value = p.siteOf(at[1]+m[2], after[m[2]:m[3]])
		}
		variables[p.text[at[2]:at[3]]] = append(variables[p.text[at[2]:at[3]]], value)
	}
}

var (
	mark        = regexp.MustCompile(`#.*\bimagebump:\s*image=["']?([\w./:#-]+)`)
	markedValue = regexp.MustCompile(`(?:[=: ]|:-)\s*["']?(` + valuePattern + `)["'},\\\s]*$`)
	firstName   = regexp.MustCompile(`(\w[\w-]*)"?\s*[:?]?[:=]`)
)

// marked finds the last value of each line that a comment, on it or above it, gives an image.
func (p passage) marked(products product.Set) (found []finding) {
	offset, name := 0, ""
	for line := range strings.Lines(p.raw) {
		code := p.text[offset : offset+len(line)]
		if strings.Contains(line, "imagebump:") {
			name = cmp.Or(submatch(mark, line), name)
		}
		if name != "" && strings.Trim(code, " \t\r\n\ufeff") != "" {
			if at := markedValue.FindStringSubmatchIndex(code); at != nil && !strings.Contains(code, name) {
				found = append(found, markedFinding(products, name, p.siteOf(offset+at[2], code[at[2]:at[3]]), submatch(firstName, code))...)
			}
			name = ""
		}
		offset += len(line)
	}
	return found
}

// markedFinding lets an engine's version lack its v, as it does for pip.
func markedFinding(products product.Set, name string, value site.Site, label string) []finding {
	if home := products.Of(tag.Reference{Name: name}); home != nil && !home.Generic && tag.Parse("v"+value.Text).Kind == tag.Release {
		value.Prefix = "v"
	}
	f, ok := split(name, value, site.Site{})
	if f.label = label; !ok {
		return nil
	}
	return []finding{f}
}
