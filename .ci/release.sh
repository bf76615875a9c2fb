#!/usr/bin/env bash
# Proves what users get from the last commit: both ways to install, and the workflows.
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
test "$(wc -l <dist/checksums.txt)" -eq 4
"$scratch/archive/imagebump" version | grep SNAPSHOT

for binary in "$scratch"/{installed,archive}/imagebump; do
  (cd "$(mktemp -d "$scratch/empty.XXXXXX")" && "$binary" demo | grep 'It made 0 writes')
done

# With the action at ./ actionlint also checks the inputs that init's workflows give it.
"$scratch/installed/imagebump" init >/dev/null
actionlint
"$scratch/installed/imagebump" init --action ./ --force >/dev/null
actionlint
