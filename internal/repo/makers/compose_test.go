package makers

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"

	"github.com/imagebump/imagebump/internal/repo/compose"
)

func TestComposeAgainstComposeGo(t *testing.T) {
	compare(t, 200, func(c *chooser) (files, string, string) {
		body := func() string {
			return c.one("", "    command: FLAG $A ${UNSET:-FLAG}\n", "    command: [FLAG, '${B}', '${A:+FLAG}']\n", "    command: >\n      FLAG\n      \"FLAG\" ${EMPTY-FLAG} ${EMPTY:-FLAG}\n") +
				c.one("", "", "    entrypoint: vllm serve FLAG\n", "    entrypoint: [vllm, serve]\n") +
				c.one("", "    environment: {VLLM_A: '$B', VLLM_B: a$$b}\n", "    environment: [VLLM_A=FLAG, VLLM_HANDED]\n") +
				c.one("", "    env_file: more.env\n", "    env_file: [{path: more.env}]\n") + "    init: true\n"
		}
		f := files{
			".env":     c.one("A=FLAG\n", "A='FLAG FLAG'\n", "export A=\"FLAG\" # Why.\n") + c.one("B=FLAG # Why.\n", "B=${A}\n") + "EMPTY=\nVLLM_HANDED=on\n",
			"more.env": c.one("VLLM_A=FLAG\n", "VLLM_C=$B\n"),
			"far.yaml": "services:\n  far:\n" + body(),
			"compose.yaml": "x-shared: &shared\n" + body() + "services:\n  a:\n    image: engine:${UNSET:-1}\n" + body() +
				c.one("", "    <<: *shared\n", "    extends: b\n", "    extends: {file: far.yaml, service: far}\n") + "  b:\n    image: other\n" + body(),
		}
		if c.IntN(2) == 0 {
			f["compose.override.yaml"] = "services:\n  a:\n" + body()
		}
		dir := t.TempDir()
		for name, content := range f {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		options, err := cli.NewProjectOptions(nil, cli.WithName("p"), cli.WithWorkingDirectory(dir), cli.WithDefaultConfigPath, cli.WithEnvFiles(), cli.WithDotEnv)
		must(t, err)
		project, err := options.LoadProject(t.Context())
		must(t, err)
		a := project.Services["a"]

		r := f.reader()
		return f, started(a.Image, append(a.Entrypoint, a.Command...), a.Environment.ToMapping().Values()), ours(compose.Read(r, read(t, r, "compose.yaml"), ".env").Runs[0])
	})
}
