package text

import (
	"strings"
)

// What the preflight says of a move.

// Bare is the English of a phrase without its markup, for a terminal or JSON.
func Bare(p Phrase) string { return markup.Replace(p.EN) }

var markup = strings.NewReplacer("`", "", "**", "")

// FlagsChecked says how many flags were compared with which version.
func FlagsChecked(flags int, revision string) Phrase {
	return Phrase{"Checked %[1]s against %[3]s, from the engine's source.", "已对照 %[3]s 的引擎源码检查 %[2]d 个启动参数。"}.
		With(Count(flags, "flag"), flags, Plain(ShortRevision(revision)))
}

// FlagsRoughlyChecked is for a nightly that names a day and no commit.
func FlagsRoughlyChecked(flags int, revision string) Phrase {
	return Phrase{
		"Checked %[1]s against %[3]s, roughly: a nightly without a hash is taken to be the main branch of its day.",
		"已对照 %[3]s 粗略检查 %[2]d 个启动参数：不带提交哈希的 nightly 按当天的主分支处理。",
	}.With(Count(flags, "flag"), flags, Plain(ShortRevision(revision)))
}

// FlagsNotChecked gives the reason.
func FlagsNotChecked(why error) Phrase {
	return Phrase{"The flags were **not checked**: %s.", "启动参数**未经检查**，原因：%s。"}.With(Why(why))
}

// Renamed states a repair.
func Renamed(from, to, path string, line int) Phrase {
	return Phrase{
		"**%s is renamed to %s** at %s. The new version no longer takes the old name, which upstream had made an alias of the new one.",
		"%[3]s 处的 **%[1]s 已改为 %[2]s**：新版本不再接受旧名称，上游此前已将其标为新名称的别名。",
	}.With(Code(from), Code(to), place(path, line))
}

// MayBeRejected is a rejection that does not hold the pin.
func MayBeRejected(what, path string, line int) Phrase {
	return Phrase{"**The new version seems to reject %s**, which %s passes.", "**新版本可能不再接受 %s**，而 %s 处仍在使用。"}.With(Code(what), place(path, line))
}

// Rejected is a rejection that is proven.
func Rejected(what, path string, line int) Phrase {
	return Phrase{"**The new version rejects %s**, which %s passes.", "**新版本不再接受 %s**，而 %s 处仍在使用。"}.With(Code(what), place(path, line))
}

// NeedsRepair is one that a pull request lacks.
func NeedsRepair(r Repair, line int) Phrase {
	if r.To == "" {
		return Rejected(r.From, r.Path, line).Then(Phrase{"Remove it.", "请将其删除。"})
	}
	return Rejected(r.From, r.Path, line).Then(Phrase{"Rename it to %s.", "请将其改为 %s。"}.With(Code(r.To)))
}

// LaterFindings is the comment on a pull request that has gained findings.
func LaterFindings(findings []Phrase, voice Voice) []string {
	var comment Page
	comment.Line(Phrase{"Since this pull request was opened, the preflight has found:\n", "此 PR 创建之后，预检又发现了以下问题：\n"})
	for _, finding := range findings {
		comment.bullet(Same("%s"), finding)
	}
	return comment.Sections(voice)
}

// FindingsGone takes the place of that comment.
var FindingsGone = Phrase{"What the preflight had found here no longer holds.", "预检此前发现的问题已不存在。"}

// Deprecated names a flag that still works, and its successor if there is one.
func Deprecated(flag, successor, path string, line int) Phrase {
	if successor == "" {
		return Phrase{"%s at %s is deprecated in the new version.", "%[2]s 处的 %[1]s 在新版本中已弃用。"}.With(Code(flag), place(path, line))
	}
	return Phrase{"%s at %s is deprecated in the new version, in favour of %s.", "%[2]s 处的 %[1]s 在新版本中已弃用，建议改用 %[3]s。"}.
		With(Code(flag), place(path, line), Code(successor))
}

// DeadVariable names a variable that the new version no longer reads.
func DeadVariable(name, path string, line int) Phrase {
	return Phrase{"The new version no longer reads the variable %s, so what %s sets has no effect.", "新版本不再读取环境变量 %s，%s 处的设置将不再生效。"}.
		With(Code(name), place(path, line))
}

// PatchesEngine points at a script that changes the engine's files.
func PatchesEngine(path string, line int) Phrase {
	return Phrase{"%s patches the engine; check that the patch still applies.", "%s 处会修改引擎代码，请确认补丁仍然适用。"}.With(place(path, line))
}

// Mention points at a file that names the old tag.
func Mention(path string, line int) Phrase {
	return Phrase{"%s names the old tag. It is left as it is.", "%s 处仍提到旧标签，未作改动。"}.With(place(path, line))
}

// DigestAlone points at an image that nothing links to a pin without a digest.
func DigestAlone(path string, line int) Phrase {
	return Phrase{
		"%s names this repository by a digest alone, which may be the old image. It is left as it is: please check it.",
		"%s 处仅以 digest 引用该镜像仓库，可能仍指向旧镜像；此处未作改动，请人工核对。",
	}.With(place(path, line))
}

// DynamoPinned points at a version that may have to move with the image.
func DynamoPinned(path string, line int) Phrase {
	return Phrase{"%s pins a version of Dynamo; check that it supports the new engine.", "%s 处固定了 Dynamo 版本，请确认其支持新版引擎。"}.With(place(path, line))
}

// InRelease says that a nightly need not be one any more.
func InRelease(release string) Phrase {
	return Phrase{
		"The release %s has the commit of the pinned nightly. `nightlies: graduate` in the config moves such pins there, which ends their weekly updates.",
		"正式版 %s 已包含当前 nightly 的提交。在配置中设置 `nightlies: graduate` 即可改用正式版，不必每周跟进升级。",
	}.With(Code(release))
}

// ShortRevision cuts a commit's hash short.
func ShortRevision(revision string) string { return commitHash.ReplaceAllString(revision, "$1") }

// Evidence is a file of an engine's source that shows something.
type Evidence struct{ Repository, Revision, Path string }

func (e Evidence) String() string {
	if e.Path == "" {
		return ""
	}
	return e.Path + "@" + ShortRevision(e.Revision)
}

// RejectedByBoth is a flag that the pin's own version does not take either.
func RejectedByBoth(what, path string, line int) Phrase {
	return Phrase{"**Neither the old version nor the new one takes %s**, which %s passes.", "**新旧两个版本都不接受 %s**，而 %s 处仍在使用。"}.
		With(Code(what), place(path, line))
}

// FlagsPartlyRead is for a launch that has gaps.
func FlagsPartlyRead(flags int, revision string) Phrase {
	return Phrase{
		"The launch was **only partly read**: %[1]s compared with %[3]s, and there may be more.",
		"启动命令**只读取了一部分**：已对照 %[3]s 比较 %[2]d 个启动参数，实际可能不止这些。",
	}.With(Count(flags, "flag"), flags, Plain(ShortRevision(revision)))
}

// NoFlagsPassed is for a launch that was read whole.
var NoFlagsPassed = Phrase{"Checked the whole launch: it passes no flag to the engine.", "已完整检查启动命令：没有向引擎传递任何启动参数。"}
