package tag

import (
	"regexp"
	"strings"
)

// A Variant is the tokens that tell builds of one version apart, as spelt.
type Variant struct {
	Toolkit string // cu130, rocm720
	GPU     string // mi30x, mi35x
	OS      string // ubuntu2404
	Flavour string // runtime
	Arch    string // aarch64; a hint only, the manifest decides
}

// tokenPatterns has a row for each field of Variant, in the order of fields.
var tokenPatterns = [...]*regexp.Regexp{
	regexp.MustCompile(`^(cu|rocm)\d{2,4}$`),
	regexp.MustCompile(`^mi\d\dx$`),
	regexp.MustCompile(`^ubuntu\d{4}$`),
	regexp.MustCompile(`^runtime$`),
	regexp.MustCompile(`^(x86_64|amd64|aarch64|arm64)$`),
}

func (v *Variant) fields() [len(tokenPatterns)]*string {
	return [...]*string{&v.Toolkit, &v.GPU, &v.OS, &v.Flavour, &v.Arch}
}

// Add records a token, and reports false if it is none or its place is taken.
func (v *Variant) Add(token string) bool {
	for i, field := range v.fields() {
		if *field == "" && tokenPatterns[i].MatchString(token) {
			*field = token
			return true
		}
	}
	return false
}

// Distance counts the tokens to drop and to add to get from v to other.
func (v Variant) Distance(other Variant) int {
	changed := 0
	theirs := other.fields()
	for i, ours := range v.fields() {
		switch {
		case *ours == *theirs[i]:
		case *ours == "" || *theirs[i] == "":
			changed++
		default:
			changed += 2
		}
	}
	return changed
}

func (v Variant) String() string {
	var tokens []string
	for _, field := range v.fields() {
		if *field != "" {
			tokens = append(tokens, *field)
		}
	}
	return strings.Join(tokens, "-")
}

// Line names the toolkit line that a token means, such as "CUDA 13.0". Tokens
// are names and not integers: rocm72 and rocm720 are one line, as are rocm10
// and rocm100.
func Line(token string) string {
	name, majorDigits := "CUDA ", 2
	digits, isCUDA := strings.CutPrefix(token, "cu")
	if !isCUDA {
		name, digits = "ROCm ", strings.TrimPrefix(token, "rocm")
		if !strings.HasPrefix(digits, "1") {
			majorDigits = 1
		}
	}
	if len(digits) < 2 {
		return ""
	}
	rest := digits[majorDigits:] + "00"
	line := name + digits[:majorDigits] + "." + rest[:1]
	if rest[1] != '0' {
		line += "." + rest[1:2]
	}
	return line
}
