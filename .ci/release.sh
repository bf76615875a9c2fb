#!/usr/bin/env bash
# Proves what users get from the last commit: each way to install, and the workflows.
set -euo pipefail
scratch=$1

git clone --quiet "file://$PWD" "$scratch/clone"
cd "$scratch/clone"
GOBIN=$scratch/installed go install ./cmd/imagebump

git remote set-url origin https://example.invalid/example/imagebump.git # goreleaser wants a hosted one.
goreleaser check
goreleaser release --snapshot --clean
mkdir "$scratch/archive"
tar -xzf dist/imagebump_*_"$(go env GOOS)_$(go env GOARCH)".tar.gz -C "$scratch/archive"
test -s "$scratch/archive/completions/imagebump.zsh"
test "$(wc -l <dist/checksums.txt)" -eq 8
"$scratch/archive/imagebump" version | grep SNAPSHOT

uv venv --quiet --offline "$scratch/venv"
uv pip install --quiet --offline --no-index --find-links dist/wheels --prerelease allow --python "$scratch/venv" imagebump

for binary in "$scratch"/{installed,archive,venv/bin}/imagebump; do
  # The proxy is a closed port, so there is no network.
  found=$(echo 'vllm serve a/b --disable-log-requests' | (cd "$(mktemp -d "$scratch/empty.XXXXXX")" &&
    https_proxy=http://127.0.0.1:9 IMAGEBUMP_CACHE_DIR=cache "$binary" lint - --against v0.19.1) || true)
  grep 'error: vLLM v0.19.1 rejects --disable-log-requests' <<<"$found"
  (cd "$(mktemp -d "$scratch/empty.XXXXXX")" && "$binary" demo | grep 'It made 0 writes')
done

# With the action at ./ actionlint also checks the inputs that init's workflows give it.
audit() { zizmor --offline --persona auditor --quiet "$@"; }
lint_workflows() { actionlint -ignore 'unexpected key "queue" for "concurrency"'; } # GitHub has that key, and actionlint 1.7 does not know it.
"$scratch/installed/imagebump" init --action ./ >/dev/null
lint_workflows
audit .

# Only the user can pin their copy of imagebump, so that one finding is excused.
"$scratch/installed/imagebump" init --force | grep 'pinned to a commit'
lint_workflows
sed -i '/uses: REPLACE-WITH-OWNER/s/#.*/# zizmor: ignore[unpinned-uses]/' .github/workflows/imagebump*.yml
audit .
