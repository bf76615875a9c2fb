#!/usr/bin/env bash
# Turns the action's inputs into a command line. They arrive in the environment
# and are only ever split into words, never evaluated or globbed.
set -euo pipefail -o noglob

# shellcheck disable=SC2206 # Splitting is the point.
flags=($INPUT_ARGS) words=($INPUT_FILTER)
flags+=("--dir=${INPUT_DIR:-.}" "--config=$INPUT_CONFIG" "--include=$INPUT_INCLUDE")

case $INPUT_COMMAND in
report | check | lint) export GITHUB_TOKEN=$INPUT_TOKEN ;; # GitHub throttles anonymous git.
run | bump | doctor)
  [[ $INPUT_COMMAND == doctor ]] || flags+=("--dry-run=${INPUT_DRY_RUN:-false}")
  export GITHUB_TOKEN=$INPUT_TOKEN IMAGEBUMP_TOKEN_KIND=other
  if [[ $INPUT_TOKEN == "$WORKFLOW_TOKEN" ]]; then
    IMAGEBUMP_TOKEN_KIND=workflow
  fi
  ;;
*)
  echo "::error::imagebump: the input command must be report, run, bump, check or doctor, or lint"
  exit 2
  ;;
esac

if [[ $INPUT_COMMAND == bump ]]; then
  if [[ -z $INPUT_ENGINE || -z $INPUT_TARGET ]]; then
    echo "::error::imagebump: bump needs the inputs engine and target, such as vllm and v0.25.0"
    exit 2
  fi
  flags+=(--yes)
  words=("$INPUT_ENGINE" "$INPUT_TARGET" ${words[@]+"${words[@]}"})
fi

if [[ -n $INPUT_DOCKERHUB_TOKEN ]]; then
  export DOCKERHUB_USERNAME=$INPUT_DOCKERHUB_USERNAME DOCKERHUB_TOKEN=$INPUT_DOCKERHUB_TOKEN
fi
unset INPUT_TOKEN INPUT_DOCKERHUB_TOKEN WORKFLOW_TOKEN

exec "$RUNNER_TEMP/imagebump/imagebump" "$INPUT_COMMAND" "${flags[@]}" -- ${words[@]+"${words[@]}"}
