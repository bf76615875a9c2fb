package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imagebump/imagebump/internal/lists"
)

// The four layouts of SGLang, and vLLM's, each with made-up flags.
var (
	sglangCalls = map[string]string{sglangRoot + "server_args.py": `
BACKENDS = ["fast", "slow"]
def add_cli_args(parser):
    """Help may name parser.add_argument("--in-a-docstring")."""
    parser.add_argument("--tensor-size", "--tp-size", type=int, help="Not --ghost.")
    # parser.add_argument("--in-a-comment")
    parser.add_argument("--backend", choices=BACKENDS)
    parser.add_argument("--plugin", choices=registry.keys())
    parser.add_argument("--graph-size", type=int)
    parser.add_argument("--cache", action=argparse.BooleanOptionalAction)
`, sglangRoot + "environ.py": "class Envs:\n    SGLANG_SPEED = EnvInt(1)\n"}
	sglangFields = map[string]string{sglangRoot + "server_args.py": `
class ServerArgs:
    tensor_size: A[int, Arg(aliases=["--tp-size"], help="x")] = 1
    backend: A[Literal["fast", "slow"], "Which."] = "fast"
    inner: A[int, Arg(no_cli=True)] = 0
    plain: int = 0
    decode_size: A[int, Arg(cli_name="--graph-size-decode")] = 1
    graph_size_prefill: A[int, "How many."] = 1
    def add_cli_args(parser):
        parser.add_argument("--graph-size", action=DeprecatedAliasStoreAction, new_flag="--graph-size-decode")
`}
	sglangGroups = map[string]string{
		sglangRoot + "server_args.py":        "class ServerArgs(Graph, Parallel):\n    pass\n",
		sglangRoot + "arg_groups/choices.py": "BACKEND_CHOICES = [\n    \"fast\",  # Or:\n    \"new\",\n]\n",
		sglangRoot + "arg_groups/fields/graph.py": `
@dataclasses.dataclass
class Graph:
    _NS_PATH = "graph"
    graph_size_decode: A[
        Optional[int],
        "How many.",
    ] = None
    graph_size_prefill: A[Optional[int], "How many."] = None
    backend: A[Optional[str], Arg(help="Which.", choices=BACKEND_CHOICES, resolvable=True)] = None
`,
		sglangRoot + "arg_groups/fields/parallel.py": "class Parallel:\n    tensor_size: A[int, Arg(aliases=[\"--tp-size\"])] = 1\n",
	}
	// Later the groups became structs of msgspec, from which ServerArgs is put together when it is imported.
	sglangStructs = map[string]string{
		sglangRoot + "server_args.py":        "ServerArgs = assemble([Split])\ndef add_cli_args(parser):\n    add_cli_args_from_dataclass(parser, ServerArgs)\n",
		sglangRoot + "arg_groups/choices.py": "MODES = {\"a\", \"b\"}\nadd_modes = MODES.update\n",
		sglangRoot + "arg_groups/fields/split.py": `
class Split(msgspec.Struct):
    _NS_PATH = "split"
    layout: A[Optional[str], Arg(help="One " "of two.", choices=("rows", "columns"))] = None
    mode: A[str, Arg(choices=MODES)] = "a"
    copies: A[Optional[bool], Arg(action=argparse.BooleanOptionalAction, resolvable=True)] = None
    ranks: A[List[int], "Which."] = msgspec.field(default_factory=list)
    former: A[bool, Arg(no_cli=True)] = False
    width = Derived(doc="Not an input.")
`,
	}
	vllmFiles = map[string]string{
		"vllm/engine/arg_utils.py": `
def add_cli_args(parser):
    kwargs = get_kwargs(VllmConfig)
    group.add_argument("--enforce-eager", **kwargs["enforce_eager"])
    group.add_argument("--dtype", **kwargs["dtype"])
    group.add_argument("--compile-config", "-cc", **kwargs["compile_config"])
`,
		"vllm/config/vllm.py":                    "DType = Literal[\"auto\", \"half\"]\n@dataclass(extra='forbid')\nclass CompileConfig:\n    level: int = 0\n    mode: int = 0\nclass VllmConfig:\n    enforce_eager: bool = False\n    dtype: DType = \"auto\"\n    compile_config: CompileConfig = None\n",
		"vllm/entrypoints/launchers/cli_args.py": "class BaseFrontendArgs:\n    api_key: str = \"\"\n    log_requests: bool = False\n",
		"vllm/envs.py":                           "environment_variables: dict = {\n    \"VLLM_SPEED\": lambda: os.getenv(\"OTHER\"),\n}\n",
	}
)

// changed returns files with each pair of changes made.
func changed(files map[string]string, changes ...string) map[string][]byte {
	data := map[string][]byte{}
	for path, source := range files {
		data[path] = []byte(strings.NewReplacer(changes...).Replace(source))
	}
	return data
}

// read returns no flags for files that cannot be read.
func read(engine string, files map[string]string, changes ...string) *Accepts {
	accepts, _ := flagsFact.readers[engine].read(changed(files, changes...))
	accepts.index()
	return &accepts
}

func TestWhatAVersionTakes(t *testing.T) {
	for name, c := range map[string]struct {
		accepts        *Accepts
		takes, refuses string
	}{
		"calls":   {read("sglang", sglangCalls), "--tensor-size --tp-size --tp --t --graph-size --cache --no-cache", "--ghost --in-a-docstring --in-a-comment --tp_size"},
		"CRLF":    {read("sglang", sglangCalls, "\n", "\r\n"), "--tp --graph-size", "--ghost"},
		"fields":  {read("sglang", sglangFields), "--tp-size --backend --graph-size --graph-size-decode", "--inner --plain --decode-size --graph"},
		"groups":  {read("sglang", sglangGroups), "--tp --graph-size-decode --backend", "--graph-size"},
		"structs": {read("sglang", sglangStructs), "--layout --mode --copies --no-copies --ranks", "--former --width"},
		"vLLM":    {read("vllm", vllmFiles), "--enforce-eager --no-enforce-eager --enforce_eager -cc --api-key --no-log-requests", "--no-dtype --no-api-key --level"},
	} {
		for flag := range strings.FieldsSeq(c.takes + " " + c.refuses) {
			if got := c.accepts.Lookup(flag) != nil; got != strings.Contains(c.takes+" ", flag+" ") {
				t.Errorf("%s: takes %s: %v", name, flag, got)
			}
		}
	}
}

func TestOnlyADifferenceCounts(t *testing.T) {
	calls, fields, groups, vllm := read("sglang", sglangCalls), read("sglang", sglangFields), read("sglang", sglangGroups), read("vllm", vllmFiles)
	for _, c := range []struct {
		before, after *Accepts
		use           string
		want          string
	}{
		{calls, fields, "--graph-size", ""},
		{calls, groups, "--graph-size", "--graph-size"},
		{calls, groups, "--never-known", ""},
		{read("sglang", sglangStructs), read("sglang", sglangStructs, `"rows"`, `"lines"`), "--layout rows", "--layout rows"},
		{read("sglang", sglangStructs), read("sglang", sglangStructs, `"b"`, `"c"`), "--mode b", "--mode b"},
		{calls, groups, "--backend slow", "--backend slow"},
		{calls, groups, "--backend fast", ""},
		{calls, read("sglang", sglangCalls, "=BACKENDS", "=found()"), "--backend slow", ""},
		{vllm, read("vllm", vllmFiles, "level", "height"), "-cc {\"level\":1}", "-cc.level"},
		{vllm, read("vllm", vllmFiles, `, "half"`, ""), "--dtype half", "--dtype half"},
	} {
		if got := lost(c.before, c.after, c.use); got != c.want {
			t.Errorf("%+v: %q is rejected, want %q", c.use, got, c.want)
		}
	}
	if got := fields.Replacement(groups, "--graph-size") + "|" + calls.Replacement(groups, "--graph-size"); got != "--graph-size-decode|" {
		t.Errorf("the replacements are %q", got)
	}
}

func TestARearrangedSourceIsNotCompared(t *testing.T) {
	many := map[string]string{}
	for i := range 30 {
		many[sglangRoot+"server_args.py"] += fmt.Sprintf("parser.add_argument('--flag-%d')\n", i)
	}
	for name, c := range map[string]struct {
		before, after *Accepts
		comparable    bool
	}{
		"a flag less":      {read("sglang", many), read("sglang", many, "parser.add_argument('--flag-7')", ""), true},
		"a third less":     {read("sglang", many), read("sglang", many, "add_argument('--flag-1", "other('"), false},
		"a file has moved": {read("vllm", vllmFiles), read("vllm", vllmFiles, "BaseFrontendArgs", "Options"), false},
	} {
		if err := c.after.DoubtAfter(c.before); (err == nil) != c.comparable {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, a := range map[string]*Accepts{"no files": read("sglang", nil), "cut short": read("sglang", sglangCalls, "Action)\n", "Act")} {
		if a.Flags != nil {
			t.Errorf("%s is read as %+v", name, a.Flags)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, files := range []map[string]string{sglangCalls, sglangFields, sglangGroups, vllmFiles} {
		for _, source := range files {
			f.Add([]byte(source))
		}
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		readEveryFact(source)
		for engine, path := range map[string]string{"sglang": sglangRoot + "server_args.py", "vllm": "vllm/engine/arg_utils.py"} {
			a := read(engine, map[string]string{path: string(source)})
			for _, flag := range a.Flags {
				for _, name := range flag.Names {
					if got := lost(a, a, strings.Join(append([]string{name}, flag.Choices...), " ")); got != "" {
						t.Errorf("a version rejects its own %s", got)
					}
				}
			}
		}
	})
}

// readEveryFact gives each reader the same bytes under each name that it asks for.
func readEveryFact(source []byte) {
	readAll(variablesFact, source)
	readAll(readersFact, source)
	readAll(namesFact, source)
	readAll(modelsFact, source)
	readAll(buildsFact, source)
	readAll(packagesFact, source)
}

func readAll[T any](f fact[T], source []byte) {
	for _, reader := range f.readers {
		files := map[string][]byte{"vllm/tool_parsers/a.py": source, quantizations: source}
		for _, path := range reader.paths {
			files[path] = source
		}
		if reader.digest != nil {
			files = map[string][]byte{"a.py": reader.digest("a.py", source)}
		}
		reader.encode(files)
	}
}

// lost returns the first thing of some words that one version takes and another refuses.
func lost(before, after *Accepts, words string) string {
	refused := func(a *Accepts) []string {
		parsed := a.Parse(Command{Words: lists.Map(strings.Fields(words), func(text string) Word { return Word{Text: text} })})
		return lists.Map(lists.Where(parsed.Faults, func(f Fault) bool { return f.Kind.Stops() && f.Kind != ValueMissing }), Fault.Subject)
	}
	return strings.Join(lists.First(without(refused(after), refused(before)), 1), "")
}
