package bumper_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/imagebump/imagebump/bumper"
	"github.com/imagebump/imagebump/internal/engine"
	"github.com/imagebump/imagebump/internal/sandbox/sandboxtest"
)

const plainTags = "vllm/vllm-openai:v0.24.0 60\nvllm/vllm-openai:v0.25.0 30\n"

func plainRules() bumper.Rules {
	rules := classicRules()
	rules.Plain, rules.Files, rules.Changelog = true, []string{"**"}, ""
	return rules
}

// A form is a file in which each § is a tag that moves, and each ¤ one that stays.
// Each ' may be either quote, or in YAML none.
type form struct{ name, text string }

var forms = []form{
	{"a.yaml", "spec:\n  containers:\n    - name: a\n      image: 'vllm/vllm-openai:§' # was vllm/vllm-openai:¤\n"},
	{"a.yml", "services: {a: {image: 'docker.io/vllm/vllm-openai:§', b: [1]}}\n"},
	{"values.yaml", "image:\n  repository: 'vllm/vllm-openai'\n  tag: '§'\nother:\n  tag: ¤\ntag: ¤\n"},
	{"values.yaml", "models:\n  - tag: '§'\n    registry: docker.io\n    repository: vllm/vllm-openai\n  - tag: ¤\n"},
	{"values.yaml", "image: {tag: '§', repository: 'vllm/vllm-openai', digest: \"\"}\n"},
	{"kustomization.yaml", "images:\n- name: 'vllm/vllm-openai'\n  newTag: '§'\n- name: a\n  newName: vllm/vllm-openai\n  newTag: §\n- name: vllm/vllm-openai\n  newName: mine/vllm\n  newTag: ¤\n"},
	{"compose.yaml", "services:\n  a:\n    image: 'vllm/vllm-openai:${TAG:-§}'\n"},
	{"a.yaml", "env:\n  V: '§'\nrun: |\n  # vllm/vllm-openai:¤\n  docker run vllm/vllm-openai:${{ env.V }}\n  docker pull vllm/vllm-openai:§\n"},
	{"a.yaml", "version: '§'  # imagebump: image=vllm/vllm-openai\nnext: ¤\ndescription: Was vllm/vllm-openai:¤\n"},
	{"app.yaml", "values: |\n  image:\n    repository: vllm/vllm-openai\n    tag: '§'\n  tag: ¤\n"},
	{"a.yaml", "a: &i 'vllm/vllm-openai:§'\nb: *i\n"},
	{"templates/a.yaml", "{{- if .Values.a }}\n{{/* vllm/vllm-openai:¤ */}}\nimage: 'vllm/vllm-openai:§'\nb: vllm/vllm-openai:{{ .Values.tag }}\n{{- end }}\n"},
	{"values.yaml.tpl", "%{ if a }\nm:\n- repository: 'vllm/vllm-openai'\n  env:\n    tag: ¤\n  tag: '§'\n- tag: ¤\n"},
	{"Dockerfile", "# FROM vllm/vllm-openai:¤\nFROM --platform=linux/amd64 vllm/vllm-openai:§ AS a\n"},
	{"Dockerfile.gpu", "ARG V='§'\nARG W=¤\nFROM vllm/vllm-openai:${V}\nARG V\nFROM vllm/vllm-openai:$V\n"},
	{"a.Dockerfile", "# imagebump: image=vllm/vllm-openai\nARG V=§\nARG W=¤\n"},
	{"job.slurm", "#!/bin/sh\n#SBATCH --container-image=vllm/vllm-openai:§\nenroot import 'docker://docker.io#vllm/vllm-openai:§' # vllm/vllm-openai:¤\n"},
	{"a.sh", "TAG=\"${TAG:-§}\"\nIMAGE=${IMAGE:-vllm/vllm-openai:§}\ndocker run \"vllm/vllm-openai:$TAG\"\n"},
	{"a.sh", "VERSION='§'  # imagebump: image=vllm/vllm-openai\nV=¤\nV=$1\nrun vllm/vllm-openai:$V vllm/vllm-openai:¤-$(arch)\n"},
	{"bin/serve", "#!/usr/bin/env bash\nrun vllm/vllm-openai:§ myvllm/vllm-openai:¤ my-vllm/vllm-openai:¤ ghcr.io/a/vllm/vllm-openai:¤ $HUB/vllm/vllm-openai:¤ ${HUB}/vllm/vllm-openai:¤ vllm/vllm-openai-x:¤\n"},
	{"a.sh", "TAG=$1\nrun vllm/vllm-openai:${TAG:-§}\n"},
	{".env", "IMAGE='vllm/vllm-openai:§'\n"},
	{"a.toml", "image = \"vllm/vllm-openai:§\"\n[a]\nrepository = \"vllm/vllm-openai\"\ntag = \"§\"\n[b]\ntag = \"¤\"\n"},
	{"a.json", "{\"image\": \"vllm/vllm-openai:§\", \"b\": {\"repository\": \"vllm/vllm-openai\", \"tag\": \"§\"}, \"tag\": \"¤\"}\n"},
	{"devcontainer.json", "{\n  // vllm/vllm-openai:¤\n  \"image\": \"vllm/vllm-openai:§\",\n}\n"},
	{"main.tf", "// vllm/vllm-openai:¤\nimage = \"vllm/vllm-openai:§\"\nb = \"vllm/vllm-openai:${var.v}\"\nc = \"${local.r}:${local.t}\"\nvariable \"v\" {\n  default = \"§\"\n}\nvariable \"w\" {\n  default = \"¤\"\n}\nlocals {\n  r = \"vllm/vllm-openai\"\n  t = \"§\"\n}\n"},
	{"helm.tf", "set {\n  name = \"image.repository\"\n  value = \"vllm/vllm-openai\"\n}\nset {\n  name = \"image.tag\"\n  value = \"§\"\n}\nv = \"§\" // imagebump: image=vllm/vllm-openai\n"},
	{"a.container", "[Container]\n; Image=vllm/vllm-openai:¤\nImage=docker.io/vllm/vllm-openai:§\n"},
	{"a.sh", "REPO='vllm/vllm-openai'\nTAG='§'\ndocker run $REPO:$TAG\ndocker pull \"${REPO}:§\"\n"},
	{"a.sh", "IMAGE=vllm/vllm-openai\ndocker run ${IMAGE}:${TAG:-§}\n"},
	{"a.sh", "docker tag vllm/vllm-openai:§ vllm/vllm-openai:¤-mine\ndocker build \\\n -t vllm/vllm-openai:¤-cu129 .\ndocker push vllm/vllm-openai:¤-cu129\n"},
	{"Dockerfile", "ARG V=§\nFROM vllm/vllm-openai:${V}\nARG V=§\n"},
	{"Dockerfile", "ARG V=§\nFROM vllm/vllm-openai:${V}\nARG V=¤-other\n"},
	{"a.env", "VLLM_IMAGE=vllm/vllm-openai\nVLLM_IMAGE_TAG=§\nOTHER_TAG=¤\n"},
	{"vars.yaml", "vllm_image: vllm/vllm-openai\nvllm_image_tag: '§'\nother_image_tag: ¤\n"},
	{"play.yaml", "- vars: {v: §}\n  tasks:\n  - image: \"vllm/vllm-openai:{{ v }}\"\n"},
	{"app.yaml", "parameters:\n- {name: image.repository, value: vllm/vllm-openai}\n- {name: image.tag, value: §}\n- {name: other.tag, value: ¤}\nimages: [\"vllm/vllm-openai:¤=vllm/vllm-openai:§\"]\n"},
	{"kustomization.yaml", "images:\n- name: vllm/vllm-openai:¤\n  newName: vllm/vllm-openai\n  newTag: §\n- name: vllm/vllm-openai:¤\n  newTag: §\n"},
	{"compose.yaml", "services:\n  a: {build: ., image: \"vllm/vllm-openai:¤\"}\n"},
	{"a.yaml", "guide: |\n  docker pull vllm/vllm-openai:¤\nhint: It was tried with vllm/vllm-openai:¤\nbody: |\n  ```\n  docker run vllm/vllm-openai:¤\n  ```\n"},
	{"a.yaml", "# renovate: datasource=docker depName=vllm/vllm-openai\nv: '§'\n# renovate: datasource=pypi depName=vllm\nw: ¤\n"},
	{"a.go", "const v = \"§\" // imagebump: image=vllm/vllm-openai\nconst w = \"vllm/vllm-openai:¤\"\n"},
	{"guide.md", "V=¤ # imagebump: image=vllm/vllm-openai\n"},
	{"README.md", "image: vllm/vllm-openai:¤\n"},
	{"a.py", "IMAGE = 'vllm/vllm-openai:¤'\n"},
	{"LICENSE", "vllm/vllm-openai:¤\n"},
	{"binary.yaml", "image: vllm/vllm-openai:¤\n\x00"},
}

func TestEveryFormMovesAndNothingElseDoes(t *testing.T) {
	b := newBench(t, plainTags)
	b.rules = plainRules()
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		fsys, want := fstest.MapFS{}, map[string]string{}
		for i, f := range forms {
			name, quotes := fmt.Sprint(i, "/", f.name), []string{`"`, `'`, ""}
			if strings.Contains(f.text, "{a:") || strings.Contains(f.text, "{tag") {
				quotes = quotes[:2]
			}
			text := strings.ReplaceAll(f.text, "'", quotes[random.IntN(len(quotes))])
			if strings.HasSuffix(name, ".yaml") && random.IntN(2) == 0 {
				text = "kind: 别的\n---\n" + text + "---\ntag: ¤\n"
			}
			if random.IntN(2) == 0 {
				text = strings.ReplaceAll(text, "\n", "\r\n")
			}
			if random.IntN(3) == 0 && !strings.HasPrefix(text, "#!") {
				text = "\ufeff" + text
			}
			fsys[name] = &fstest.MapFile{Data: []byte(strings.NewReplacer("§", "v0.24.0", "¤", "v0.24.0").Replace(text))}
			if strings.Contains(text, "§") {
				want[name] = strings.NewReplacer("§", "v0.25.0", "¤", "v0.24.0").Replace(text)
			}
		}
		plan := b.plan(fsys)
		if diff := gocmp.Diff(want, b.edited(plan)); diff != "" || len(plan.Changes) != 1 {
			t.Fatalf("%d changes; -want +got:\n%s", len(plan.Changes), diff)
		}
	}
}

func TestPlainPinsThatAreHeld(t *testing.T) {
	b := newBench(t, plainTags+"library/python:3.9 90\nlibrary/python:3.10 80\nlibrary/python:3.13.2 70\nvllm/vllm-openai-rocm:v0.24.0 60\n")
	b.rules = plainRules()
	b.rules.Images = []engine.Listed{{Repository: "python"}}
	for text, want := range map[string]string{
		"image: python:3.9":                                                      "newer-release python:3.10",
		"image: {repository: python, tag: '3.9'}":                                "newer-release python:3.10",
		"image: {repository: python, tag: 3.9}":                                  "uneditable python:3.10",
		"image: vllm/vllm-openai":                                                "floating-tag ",
		"a: # imagebump: hold\n  repository: vllm/vllm-openai\n  tag: v0.24.0":   "hold vllm/vllm-openai:v0.25.0",
		"# imagebump: hold\nimage: vllm/vllm-openai:v0.24.0":                     "hold vllm/vllm-openai:v0.25.0",
		"v: 0.24.0 # imagebump: image=vllm/vllm-openai":                          "newer-release vllm/vllm-openai:v0.25.0",
		"env: {V: v0.24.0}\na: vllm/vllm-openai:$V\nb: vllm/vllm-openai-rocm:$V": "shared-anchor vllm/vllm-openai:v0.25.0",
	} {
		if r := b.plan(fstest.MapFS{"a.yaml": {Data: []byte(text)}}).Recipes[0]; r.Reason+" "+r.Target != want {
			t.Errorf("%s: %s %s (%s), want %s", text, r.Reason, r.Target, r.Message, want)
		}
	}
}

func TestASlurmDirectiveIsNoComment(t *testing.T) {
	b := newBench(t, plainTags)
	b.rules = plainRules()
	body := b.plan(fstest.MapFS{"a.slurm": {Data: []byte("#SBATCH --container-image=vllm/vllm-openai:v0.24.0\n")}}).Changes[0].Body()[0]
	if strings.Contains(body, "comment") {
		t.Error(body)
	}
}

func FuzzPlainFiles(f *testing.F) {
	for _, form := range forms {
		f.Add(form.name, strings.NewReplacer("§", "v0.24.0", "¤", "v0.24.0").Replace(form.text))
	}
	reg := sandboxtest.Client(f, sandboxtest.Options(sandboxtest.New(f, plainTags)))
	f.Fuzz(func(t *testing.T, name, text string) {
		tree, err := bumper.Load(fstest.MapFS{strings.ReplaceAll("a"+path.Ext(name), "/", ""): {Data: []byte(text)}, "Dockerfile": {Data: []byte(text)}}, plainRules())
		if err != nil {
			return
		}
		plan, err := tree.Plan(t.Context(), reg, sandboxtest.Today)
		sandboxtest.Must(t, err)
		files, _ := plan.Files() // A refusal is safe.
		tags := regexp.MustCompile(`[\w.@:-]+`)
		for _, file := range files {
			if !bytes.Equal(tags.ReplaceAll(file.Old, nil), tags.ReplaceAll(file.New, nil)) {
				t.Errorf("%q became %q", file.Old, file.New)
			}
		}
	})
}
