package text

import (
	"errors"

	"github.com/imagebump/imagebump/internal/lists"
)

// A Doubt is an error that says, in both languages, why something is not known.
type Doubt struct {
	Phrase
	cause error
}

func (d *Doubt) Error() string { return Bare(d.Phrase) }
func (d *Doubt) Unwrap() error { return d.cause }

// Why gives the words of any error. Those of another program stay as they are.
func Why(err error) Phrase {
	const longest = 300
	if doubt, ok := errors.AsType[*Doubt](err); ok {
		return doubt.Phrase
	}
	return Same(Code(Clip(err.Error(), longest)))
}

func doubt(words Phrase, names ...string) error {
	return &Doubt{Phrase: words.With(lists.Map(names, func(name string) any { return Code(name) })...)}
}

func doubtBecause(words Phrase, name string, cause error) error {
	return &Doubt{Phrase: words.With(Code(name), Why(cause)), cause: cause}
}

// Why the flags of a version are not known.
var (
	ErrSourceOff   = doubt(Phrase{"reading the engine's source is off", "已关闭引擎源码读取"})
	ErrSilent      = doubt(Phrase{"it did not answer in time", "请求超时"})
	ErrNoVariables = doubt(Phrase{"its variables are not defined where we look", "未在预期位置找到环境变量定义"})
	ErrNoCommit    = doubt(Phrase{"the image has no label with the engine's commit", "镜像的 label 中没有引擎的提交哈希"})
	ErrNotCUDA     = doubt(Phrase{"it is no CUDA image", "该镜像不是 CUDA 镜像"})
	ErrNotStock    = doubt(Phrase{"the engine's source does not tell how this image was built", "无法从引擎源码得知该镜像的构建方式"})
	ErrNoFlags     = doubt(Phrase{"its flags are not defined where we look", "未在预期位置找到参数定义"})
)

// ErrSourceFailed marks a source that may answer later. One that is off, or lacks a version, has not failed.
var ErrSourceFailed = errors.New("the source failed")

// SourceUnreadable says that a repository could not be had.
func SourceUnreadable(repository string, cause error) error {
	words := Phrase{"the source of %s cannot be read: %s", "无法读取 %s 的源码：%s"}
	return &Doubt{Phrase: words.With(Code(repository), Why(cause)), cause: errors.Join(cause, ErrSourceFailed)}
}

// SourceLacks says that a repository has no such tag or commit.
func SourceLacks(repository, revision string) error {
	return doubt(Phrase{"the source of %s has no %s", "%s 的源码中没有 %s"}, repository, revision)
}

// NoVersion says that a tag does not tell which source it was built from. ofImage may say why its image does not either.
func NoVersion(tag string, ofImage error) error {
	words := Phrase{"%s names no version of the source", "无法从标签 %s 确定源码版本"}.With(Code(tag))
	if tag == "" {
		words = Phrase{"an image without a tag names no version of the source", "镜像没有标签，无法确定源码版本"}
	}
	if ofImage != nil {
		words = Phrase{"%s, and %s", "%s，且%s"}.With(words, Why(ofImage))
	}
	return &Doubt{Phrase: words}
}

// ImageUnreadable says that an image's config could not be had.
func ImageUnreadable(cause error) error {
	return &Doubt{Phrase: Phrase{"the image could not be asked: %s", "无法读取镜像配置：%s"}.With(Why(cause)), cause: cause}
}

// NotDeclared says that a version does not have some fact where the others do.
func NotDeclared(fact string) error {
	return doubt(Phrase{"its %s are not declared where we look", "未在预期位置找到 %s 的声明"}, fact)
}

// InVersion says which version a doubt is about.
func InVersion(revision string, cause error) error {
	return doubtBecause(Phrase{"in %s, %s", "在 %s 中，%s"}, revision, cause)
}

// PartMoved says that a version lacks a file or a class in which flags were defined.
func PartMoved(part string) error {
	return doubt(Phrase{"its source no longer has %s where we look", "源码中的 %s 已不在预期位置"}, part)
}

// FlagsAddedUnseen says that a version hands its parser to code that was not read.
func FlagsAddedUnseen(place string) error {
	return doubt(Phrase{"its source adds flags through %s, which we cannot read", "源码通过 %s 添加参数，无法解析"}, place)
}

// FlagsRearranged says that too many flags are gone to believe it.
func FlagsRearranged(lost, all int) error {
	return &Doubt{Phrase: Phrase{
		"%d of %d flags are not where they were, so its source must have been rearranged",
		"%[2]d 个参数中有 %[1]d 个不在原位置，源码结构应已调整",
	}.With(lost, all)}
}

// FileUnreadable says that a launch file could not be read or parsed.
func FileUnreadable(path string, cause error) error {
	return doubtBecause(Phrase{"%s does not parse: %s", "无法解析 %s：%s"}, path, cause)
}

// SourceAdvice says what to do about [ErrSourceFailed].
const SourceAdvice = "try again later, set GITHUB_TOKEN if GitHub refuses anonymous git, or check no flags with --source-url off"

// NotBuiltIn says that the built-in table, which is the only source, lacks a version.
func NotBuiltIn(revision string) error {
	return doubt(Phrase{"the built-in table has only releases, and no %s", "内置数据表只收录正式版，其中没有 %s"}, ShortRevision(revision))
}
