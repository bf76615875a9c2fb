package secret

import (
	"strings"
	"testing"
)

func TestHide(t *testing.T) {
	for _, text := range []string{
		"--api-key hush", "--api-key=hush --port 1", `["--hf-token", "hush"]`, "- --api-key\n  - hush\n", "--api-key \\\n  'hush'",
		"VLLM_API_KEY=hush", `export HF_TOKEN="hush"`, "ENV HF_TOKEN hush", "apiKey: hush", "api-key:\n  - hush", "${HF_TOKEN:-hush}",
		"- name: HF_TOKEN\n  value: hush", `{"name": "HF_TOKEN", "value": "hush"}`, `{"password":"hush"}`, `"{\"password\":\"hush\"}"`,
		"https://hush@example.com/a", "$(get-args --token hush)", "'api_key': [hush]", "Authorization: Bearer hush",
	} {
		if got, want := (Guard{}).Hide(text), strings.ReplaceAll(text, "hush", "****"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, text := range []string{
		"--tokenizer a/b", "--max-num-batched-tokens 8192", "--api-key $KEY", "HF_TOKEN=${HF_TOKEN}", "key: nvidia.com/gpu",
		"config-keys:\n  - a", "--hf-token --port 1", `{"pass_config": {"a": 1}}`, "token: ${{ secrets.A }}",
	} {
		if got := (Guard{}).Hide(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := (Guard{Values: []string{"hush-hush"}}).Hide("K=hush-hush"); got != "K=*********" {
		t.Errorf("a known value stays: %q", got)
	}
}

func TestAnExpressionLosesItsArguments(t *testing.T) {
	for expression, want := range map[string]string{
		"$EXTRA": "$EXTRA", "${ARGS[@]}": "${ARGS[@]}", "{{ .Values.args }}": "{{ .Values.args }}",
		"$(get-args s3cr3t)": "$(get-args …)", "`get-args -t s3cr3t`": "`get-args …`", "${ARGS:-s3cr3t}": "${ARGS …}",
		"$(T=s3cr3t get-args)": "$(T …)", `{{ args("s3cr3t") }}`: "{{ args …}}", `var.args["s3cr3t"]`: "var.args …",
	} {
		if got := WithoutArguments(expression); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}
