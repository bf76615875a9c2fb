package makers

import (
	"slices"
	"strings"
	"testing"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"github.com/imagebump/imagebump/internal/repo/dockerfile"
	"github.com/imagebump/imagebump/internal/repo/launch"
)

func TestDockerfileAgainstBuildKit(t *testing.T) {
	compare(t, 500, func(c *chooser) (files, string, string) {
		body := func() string {
			return c.some(6, "ENV VLLM_A=FLAG VLLM_B=\"$VLLM_A b\"\n", "ENV VLLM_A a '$VLLM_B' \\\n  c\n", "env VLLM_B=a\\ b\\$c VLLM_C=${VLLM_A:+d}\n",
				"CMD [\"FLAG\", \\\n# FLAG\n\n  \"FLAG\"]\n", "cmd [ \"FLAG\" ]\r\n", "CMD [\"--f\\u0030=\\\"a\\\"\"]\n", "ENTRYPOINT [\"vllm\", \"serve\", \"FLAG\"]\n",
				"HEALTHCHECK --retries=1 \\\n CMD [\"FLAG\"]\n", "RUN <<E\nfrom a import b\nCMD [\"FLAG\"]\nE\n", "RUN cat <<-'E' >a\n\tENV VLLM_A=1\n\tE\n", "  # CMD [\"FLAG\"]\n")
		}
		f := files{"Dockerfile": "FROM engine AS first\nENV VLLM_A=1 VLLM_B=2\n" + body() + c.one("", "FROM first\n"+body())}
		parsed, err := parser.Parse(strings.NewReader(f["Dockerfile"]))
		must(t, err)
		stages, _, err := instructions.Parse(parsed.AST, nil)
		must(t, err)
		var env, entrypoint, command []string
		for _, stage := range stages {
			hasOwnCommand := false
			for _, instruction := range stage.Commands {
				switch in := instruction.(type) {
				case *instructions.EnvCommand:
					before := shell.EnvsFromSlice(env)
					for _, pair := range in.Env {
						value, _, err := shell.NewLex(parsed.EscapeToken).ProcessWord(pair.Value, before)
						must(t, err)
						env = append(env, pair.Key+"="+value)
					}
				case *instructions.CmdCommand:
					command, hasOwnCommand = in.CmdLine, true
				case *instructions.EntrypointCommand:
					if entrypoint = in.CmdLine; !hasOwnCommand {
						command = nil
					}
				}
			}
		}
		r := f.reader()
		read := dockerfile.Stages(read(t, r, "Dockerfile"), launch.OfFile(read(t, r, "Dockerfile")), nil)
		return f, started("engine", slices.Concat(entrypoint, command), env), ours(read[len(read)-1].Start(r))
	})
}
