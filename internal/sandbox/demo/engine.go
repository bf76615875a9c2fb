package demo

import (
	"fmt"

	"github.com/imagebump/imagebump/internal/sandbox"
)

// publishEngine makes up three versions of SGLang's source, over which a flag is
// renamed: first the old name, then both, then only the new one. A default changes too.
func (s *Stage) publishEngine() error {
	const (
		path   = "python/sglang/srt/server_args.py"
		common = "def add_cli_args(parser):\n    parser.add_argument('--model-path')\n    parser.add_argument('--tp-size', type=int)\n"
		share  = "    parser.add_argument('--cache-share', default=%v)\n"
		old    = "    parser.add_argument('--graph-size', type=int)\n"
		alias  = "    parser.add_argument('--graph-size', action=DeprecatedAliasStoreAction, new_flag='--graph-size-decode')\n"
		split  = "    parser.add_argument('--graph-size-decode', type=int)\n    parser.add_argument('--graph-size-prefill', type=int)\n"
	)
	_, err := sandbox.Publish(s.Source, "sgl-project/sglang",
		sandbox.Version{Tag: "v0.5.12", At: s.Clock.Now(), Files: sandbox.Files{path: common + old + fmt.Sprintf(share, 0.88)}},
		sandbox.Version{Tag: "v0.5.14", At: s.Clock.Now(), Files: sandbox.Files{path: common + split + alias}},
		sandbox.Version{Tag: "v0.5.18", At: s.Clock.Now(), Files: sandbox.Files{path: common + split + fmt.Sprintf(share, 0.92)}},
	)
	if err == nil {
		_, err = sandbox.Publish(s.Source, "vllm-project/vllm", sandbox.Version{At: s.Clock.Now(), Files: sandbox.Files{"README.md": "It has no release."}})
	}
	return err
}
