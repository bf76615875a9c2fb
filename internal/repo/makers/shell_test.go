package makers

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/repo/launch"
)

func TestShellAgainstBash(t *testing.T) {
	compare(t, 300, func(c *chooser) (files, string, string) {
		script := "A= B= L=()\n" + c.some(8,
			"A='FLAG FLAG'\n", "B=\"$A FLAG\"\n", "A+=\" FLAG\"\n", "L=(FLAG \"$B\")\n", "L+=(FLAG $A)\n", "unset B\nB=${B:-FLAG}\n",
			"f() { local A=FLAG; L+=(\"$A\" \"$@\"); }\nf FLAG\n", "B=$(echo FLAG)\n", "( A=FLAG )\n", "for x in FLAG FLAG; do L+=($x); done\n",
			"export VLLM_A=\"$A\"\n", "VLLM_B=1\n", "read -ra L <<< \"$A\"\n", "B=$(cat <<E\nFLAG\nE\n)\n", "set -- FLAG FLAG\nshift\nA=\"$*\"\n", "# FLAG\n")
		script += c.one("", "VLLM_C=2 ", "eval ") + "vllm serve m" + c.some(5, " $A", " ${B}", " ${L[@]}", " FLAG", " \\\n  FLAG", " 'FLAG'", " ${A:+FLAG}") + "\n"
		const printer = "vllm() { printf '%s\\n' \"$@\" ===; env; }\n"
		out, err := exec.CommandContext(t.Context(), "bash", "-c", printer+script).Output()
		must(t, err)
		words, env, _ := strings.Cut(string(out), "===")

		f := files{"a.sh": script}
		r := f.reader()
		return f, started("", strings.Split(words, "\n"), strings.Split(env, "\n")), ours(r.Inside(launch.Container{}, read(t, r, "a.sh")))
	})
}
