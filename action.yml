name: imagebump
description: Keep the container images of vLLM and SGLang fresh
branding:
  icon: package
  color: green

inputs:
  command:
    description: lint, report, run, bump, check or doctor
    default: report
  token:
    description: It also reads the engines' source. For run and bump give a GitHub App's token, since a label that the workflow's own adds starts no sweep.
    default: ${{ github.token }}
  filter:
    description: Terms that keys must match, separated by spaces
  engine:
    description: For bump, vllm, sglang or the name of a configured image
  target:
    description: For bump, a version, a full tag, latest or nightly
  dry-run:
    description: For run and bump, show the actions without doing them
    default: "false"
  include:
    description: Opt-in kinds of recipe, such as agentic,multinode,atom,trtllm
  dir:
    description: The repository's folder
    default: .
  config:
    description: A config file in place of the repository's own
  args:
    description: Further flags, separated by spaces, such as --one-pr --variant rocm720
  dockerhub-username:
    description: A Docker Hub account, for higher rate limits
  dockerhub-token:
    description: That account's access token

outputs:
  updates:
    description: How many pins have a proven newer image
    value: ${{ steps.imagebump.outputs.updates }}
  current:
    description: How many pins are up to date
    value: ${{ steps.imagebump.outputs.current }}
  held:
    description: How many pins a rule keeps where they are
    value: ${{ steps.imagebump.outputs.held }}
  skipped:
    description: How many pins are on untracked images
    value: ${{ steps.imagebump.outputs.skipped }}
  unknown:
    description: How many pins could not be looked up
    value: ${{ steps.imagebump.outputs.unknown }}
  missing:
    description: How many pins are gone from the registry
    value: ${{ steps.imagebump.outputs.missing }}
  opened:
    description: How many pull requests were opened
    value: ${{ steps.imagebump.outputs.opened }}
  pull-requests:
    description: Their URLs, separated by spaces
    value: ${{ steps.imagebump.outputs.pull-requests }}
  errors:
    description: How many errors check or lint found
    value: ${{ steps.imagebump.outputs.errors }}
  warnings:
    description: How many warnings check or lint found
    value: ${{ steps.imagebump.outputs.warnings }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -name .git -prune -o -type f -print | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
        echo "week=$(date -u +%G-%V)" >>"$GITHUB_OUTPUT"

    - id: binary
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/imagebump/imagebump
        key: imagebump-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      env:
        GOCACHE: ${{ runner.temp }}/imagebump/go/build
        GOMODCACHE: ${{ runner.temp }}/imagebump/go/modules
        GOWORK: "off"
        CGO_ENABLED: "0"
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -modcacherw -o "$RUNNER_TEMP/imagebump/imagebump" ./cmd/imagebump

    # What is known of the engines' source. A new week saves it again.
    - id: facts
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/imagebump/cache
        key: imagebump-source-${{ inputs.command }}-${{ steps.source.outputs.week }}
        restore-keys: imagebump-source-

    - id: imagebump
      shell: bash
      env:
        IMAGEBUMP_CACHE_DIR: ${{ runner.temp }}/imagebump/cache
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_FILTER: ${{ inputs.filter }}
        INPUT_ENGINE: ${{ inputs.engine }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_DRY_RUN: ${{ inputs.dry-run }}
        INPUT_INCLUDE: ${{ inputs.include }}
        INPUT_DIR: ${{ inputs.dir }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_DOCKERHUB_USERNAME: ${{ inputs.dockerhub-username }}
        INPUT_DOCKERHUB_TOKEN: ${{ inputs.dockerhub-token }}
        WORKFLOW_TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"

    # After findings or a failed look-up too.
    - if: always() && steps.facts.outcome == 'success' && steps.facts.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/imagebump/cache
        key: ${{ steps.facts.outputs.cache-primary-key }}
