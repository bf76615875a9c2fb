package tag

import (
	"regexp"
	"slices"
	"strings"
)

var (
	genericRelease = regexp.MustCompile(`^(v?)(\d+(?:\.\d+)+(?:rc\d+)?(?:\.post\d+)?)([-_].*)?$`)
	genericDated   = regexp.MustCompile(`^(.*[-_.]|.*\.dev|)(20\d{6}(?:\d{4}|\d{6})?)([-_.][0-9a-f]{7,40})?([-_.].*)?$`)
	versionLabel   = regexp.MustCompile(`^v?\d+(?:\.\d+)+(?:(?:rc|a|b)\d+)?(?:\.post\d+)?`)
	atomBuild      = regexp.MustCompile(`^(?P<line>rocm\d+\.\d+)[\d.]*(?P<os>_ubuntu[\d.]+)_.*_atom(?P<version>\d[\w.]*)$`)
)

// ParseGeneric reads a tag of a repository whose variants we do not know. All
// that surrounds the number or the date is the stream, and must stay the same.
func ParseGeneric(name string) Tag {
	t := Tag{Name: name, IsGeneric: true}
	if name == "" || name == "nightly" || slices.Contains(floatingWords, name) {
		t.Kind = Floating
		return t
	}
	if m := atomBuild.FindStringSubmatch(name); m != nil { // Its version comes last. Each brings its own ROCm patch and PyTorch.
		line, os, version := m[1], m[2], m[3]
		if strings.HasSuffix(version, ".post") {
			version += "0"
		}
		t = ParseGeneric(version)
		t.Name, t.Stream = name, line+os+"_atom"+t.Stream
		return t
	}
	if m := genericDated.FindStringSubmatch(name); m != nil {
		if date, ok := parseDate(m[2]); ok {
			t.Kind, t.Date = DatedNightly, date
			t.Stream = versionLabel.ReplaceAllString(m[1], "") + "*" + m[4]
			return t
		}
	}
	if m := genericRelease.FindStringSubmatch(name); m != nil {
		if version, ok := ParseVersion(m[1] + m[2]); ok {
			t.Kind, t.Version, t.Stream = Release, version, m[1]+precision(m[2])+m[3]
		}
	}
	return t
}

// precision keeps 3.11, which floats, apart from 3.11.2. The usual three numbers are a bare star.
func precision(version string) string {
	numbers, _, _ := strings.Cut(version, ".post")
	if dots := strings.Count(numbers, "."); dots != 2 {
		return "*" + strings.Repeat(".*", dots)
	}
	return "*"
}
