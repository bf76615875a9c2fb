package repo

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/repo/site"
	"github.com/imagebump/imagebump/internal/tag"
)

const (
	digestPattern = `sha256:[0-9a-f]{64}`
	valuePattern  = `\w[\w.-]*(?:@` + digestPattern + `)?`
	namePattern   = `(?:\w[\w.-]*(?::\d+)?[/#])?\w[\w./-]*`
)

var (
	imageName   = regexp.MustCompile(`(?:docker://)?` + namePattern)
	literalRest = regexp.MustCompile(`^(?::\w(?:[\w.-]*\w)?)?(?:@` + digestPattern + `)?`)
	// goesOn recognises a name or a tag of which we have seen only the beginning, and one that only selects, as in old=new.
	goesOn     = regexp.MustCompile(`^([-.]*([\w$@{/*%<]|:[^\s]|\\\w*\$)|=)`)
	pulls      = regexp.MustCompile(`(?i)(^\W*FROM\s+(--\S+\s+)*|image"?\s*[:= ]\s*["']?|\b(docker|podman)\s+(run|pull)\s.*\s|\b(docker|podman)\s+(run|pull)\s+)$`)
	nameBefore = regexp.MustCompile(`(\w[\w-]*)"?\s*[:=][\s"']*(\$\{\w+:?-)?$`)
	stageAfter = regexp.MustCompile(`(?i)^\S*\s+AS\s+([\w.-]+)`)
	platform   = regexp.MustCompile(`--platform[= ]+["']?linux/(amd64|arm64)`)
)

var (
	engineName = regexp.MustCompile(`^(docker://)?[a-z0-9][a-z0-9_./:#-]*$`)
	sourceFile = regexp.MustCompile(`\.(py|go|sh|ya?ml|json|md|txt|git|log|toml)$`)
	// tagLike tells a tag from a port, a path or a metric's name.
	tagLike = regexp.MustCompile(`^(v\d|\d+\.\d|latest|nightly|dev|main|rocm|cu\d|[0-9a-f]{7})`)
)

func namesEngine(text string) bool {
	return strings.Contains(text, "vllm") || strings.Contains(text, "sglang")
}

// isListed reports whether a repository is tracked, or may be a mirror or a build of an engine.
func isListed(products engine.Products, name string) bool {
	if namesEngine(name) && engineName.MatchString(name) && !sourceFile.MatchString(name) {
		return true
	}
	return slices.ContainsFunc(products, func(t *engine.Product) bool { return strings.HasSuffix(name, ending(t)) }) && isTracked(products, name)
}

func isTracked(products engine.Products, name string) bool {
	return products.Of(tag.Reference{Name: name}) != nil
}

// references finds each listed image that is named whole, or with its repository or its tag in a variable.
func (p passage) references(products engine.Products, set func() variables) (found []finding) {
	for _, at := range imageName.FindAllStringIndex(p.text, -1) {
		name := p.text[at[0]:at[1]]
		if !isListed(products, name) {
			continue
		}
		before, after := p.lineAround(at[0])
		if strings.TrimRight(before, "/.-}$@") != before && !strings.HasSuffix(before, ":-") { // The name only ends in a listed one.
			continue
		}
		rest, isPulled := after[min(len(name), len(after)):], pulls.MatchString(before) || strings.HasPrefix(name, "docker://")
		f, ok := p.throughVariable(name, at[1], set)
		if spelt := literalRest.FindString(rest); !ok && !goesOn.MatchString(rest[len(spelt):]) {
			f = finding{image: tag.ParseReference(name + spelt), sites: []site.Site{p.siteOf(at[0], name+spelt)}}
			ok = spelt != "" || isPulled && isTracked(products, name) && !set().isRepository(f.sites[0], p.text)
		}
		looksLikeImage := isPulled || strings.Contains(name, "/") && (tagLike.MatchString(f.image.Tag) || f.image.Digest != "")
		if ok && (looksLikeImage || isTracked(products, name)) {
			found = append(found, p.placed(f, at[0], name))
		}
	}
	if strings.ContainsAny(p.text, "${") {
		found = append(found, p.inVariables(products, set)...)
	}
	return p.withoutLocal(found)
}

// placed adds what the line around an image says of it.
func (p passage) placed(f finding, offset int, name string) finding {
	before, after := p.lineAround(offset)
	f.spelt = after[:strings.IndexAny(after+" ", " \t\r\"';)")]
	f.lines, f.arch = []int{p.siteOf(offset, name).Line}, submatch(platform, before)
	f.label = cmp.Or(submatch(stageAfter, after), f.label, submatch(nameBefore, before))
	return f
}

// inVariables finds $REPOSITORY:$TAG and $REPOSITORY:tag.
func (p passage) inVariables(products engine.Products, set func() variables) (found []finding) {
	for _, at := range variableUse.FindAllStringIndex(p.text, -1) {
		if !strings.HasPrefix(p.text[at[1]:], ":") {
			continue
		}
		before, _ := p.lineAround(at[0])
		values := set().valuesOf(p.useAt(at[0]))
		if len(values) == 0 || !isListed(products, values[0].Text) || !strings.Contains(values[0].Text, "/") || strings.HasSuffix(before, "/") {
			continue
		}
		f, ok := p.throughVariable(values[0].Text, at[1], set)
		if _, rest := p.lineAround(at[1]); !ok {
			spelt := literalRest.FindString(rest)
			if len(spelt) > 1 && !goesOn.MatchString(rest[len(spelt):]) {
				f, ok = split(values[0].Text, p.siteOf(at[1]+1, spelt[1:]), site.Site{})
			}
		}
		if ok {
			found = append(found, p.placed(f, at[0], p.text[at[0]:at[1]]))
		}
	}
	return found
}

var (
	tagStart = regexp.MustCompile(`^:[\w.-]*`)
	tagEnd   = regexp.MustCompile(`^(?P<suffix>[\w.-]*)(?:@(?P<digest>` + digestPattern + `))?`)
)

// throughVariable reads a tag with one variable, which begins with its colon at an offset.
func (p passage) throughVariable(name string, offset int, set func() variables) (finding, bool) {
	_, rest := p.lineAround(offset)
	prefix := tagStart.FindString(rest)
	used := p.useAt(offset + len(prefix))
	if prefix == "" || used.name == "" || len(prefix)+used.length > len(rest) {
		return finding{}, false
	}
	rest = rest[len(prefix)+used.length:]
	end, values := tagEnd.FindStringSubmatch(rest), set().valuesOf(used)
	if goesOn.MatchString(rest[len(end[0]):]) || len(values) == 0 || strings.ContainsAny(values[0].Text, "/#") {
		return finding{}, false
	}
	suffix, digest := end[tagEnd.SubexpIndex("suffix")], end[tagEnd.SubexpIndex("digest")]
	var digestSite site.Site
	if digest != "" {
		digestSite = p.siteOf(offset+len(prefix)+used.length+len(suffix)+1, digest)
	}
	var all finding
	for i, value := range values {
		value.Prefix, value.Suffix = prefix[1:], suffix
		f, ok := split(name, value, digestSite)
		if !ok {
			return finding{}, false
		}
		if i == 0 {
			all = f
		} else {
			all.sites = append(all.sites, f.sites[0])
		}
	}
	all.label = strings.TrimPrefix(used.name, "var.")
	return all, true
}

var madeLocally = regexp.MustCompile(`\b(?:docker|podman|nerdctl|buildah)\s+(?:(?:image\s+)?tag\s+\S+\s+|(?:\w+\s+)?build\b[^\n;&|]*?\s(?:-t|--tag)[ =]+)["']?([^\s"';)]+)`)

// withoutLocal drops the images that the passage makes with `docker tag` or `build -t`.
func (p passage) withoutLocal(found []finding) []finding {
	if len(found) == 0 {
		return nil
	}
	for _, made := range madeLocally.FindAllStringSubmatch(strings.NewReplacer("\\\n", " ", "\\\r\n", " ").Replace(p.text), -1) {
		found = slices.DeleteFunc(found, func(f finding) bool {
			return f.spelt == made[1] || f.label != "" && f.label == strings.Trim(made[1], "${}(")
		})
	}
	return found
}
