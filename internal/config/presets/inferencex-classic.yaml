# InferenceX while its masters were in configs/. This file has every key, and the
# other presets say how they differ from it.
pins: recipes
files: [configs/*-master.yaml, .github/configs/*-master.yaml]
exclude: []
changelog: perf-changelog.yaml
changelog-entry:
  fields: [scenario-type, evals-only, all-evals, no-evals, append-only, eval-min-prefill-ep, retired]
  whole-curves: false
include: []
agentic-scenario: agentic-coding
companions:
  settings: [CONFIG_FILE, EVAL_CONFIG_FILE]
  fields: [srt-recipe, eval-srt-recipe]
  folder-field: srt-recipe-dir
  single-node: benchmarks/single_node/srt-slurm-recipes
  multi-node: benchmarks/multi_node/srt-slurm-recipes
  external: []
  scripts: [benchmarks/single_node/fixed_seq_len, benchmarks/single_node, benchmarks]
  agentic-scripts: [benchmarks/single_node/agentic]
  frameworks: [{name: sglang-disagg, script: benchmarks/multi_node/amd_utils/server_sglang.sh}]
launches: []
hardware: []
min-age: 24h
nightly-interval: 7d
nightlies: follow
digests: keep
preflight:
  flags: on
  repair: true
limits:
  open: 10
  per-sku: 5
  sweeps: off
  queue: off
priority: []
schedule: []
regression:
  throughput: 5
  accuracy: 2
  point: 10
  latency: 10
  tail: 20
  errors: 2
sweep:
  label: full-sweep-fail-fast
  canary: true
  drafts: false
  other-labels: ["*sweep*"]
  jobs: ["canary /", "single-node ", "multi-node ", "agentic ", "eval /"]
  ignored-jobs: []
  gates: [check-changelog, setup]
  signatures: []
  retries: 0
  rebuild-green: false
  results: [results_bmk, eval_results_all, "bmk_agentic_*"]
  published: off
  use-command: auto
  unusable-labels: [agentx-fast, evals-only]
dashboard: true
pull-request:
  style: classic
  title-prefix: "[Klaud Cold]"
  commit: bilingual
  ai-disclosure: false
  placeholder: PRLINK_PLACEHOLDER
  languages: [en, zh]
  labels: []
  reviewers: []
  draft: false
holds: []
together: []
groups: []
runners: []
images: []
