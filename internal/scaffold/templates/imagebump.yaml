# yaml-language-server: $schema=imagebump.schema.json
#
# The settings of imagebump. Every key is optional, and the values are the defaults.

# The files whose top-level keys are recipes.
files: [configs/*-master.yaml, .github/configs/*-master.yaml]

# The file that gets one entry for each pull request, or off.
changelog: perf-changelog.yaml

# Kinds of recipe that get pull requests only when listed here: agentic, multinode.
include: []

# How long a release waits, since its variants are published one by one.
min-age: 24h

# How long a nightly pin stays before it moves again.
nightly-interval: 7d

# How many pull requests may be open: in all, and for one SKU.
limits:
  open: 10
  per-sku: 5

sweep:
  # The label that starts a sweep. With off, none is added and any check counts.
  label: full-sweep-fail-fast
  # One pull request goes first for each image and SKU; the rest wait for its result.
  canary: true
  # Further labels that start a sweep. Ours is never added beside one.
  other-labels: ["*sweep*"]
  # How the names of a sweep's jobs begin.
  jobs: ["canary /", "single-node ", "multi-node ", "agentic ", "eval /"]
  # Jobs that are no sweep, but whose failure fails one.
  gates: [check-changelog, setup]
  # Lines of a job's log that explain a failure, beside the built-in ones:
  #   - {pattern: "NCCL.*timeout", cause: cluster, advice: "Check the fabric.", advice-zh: "请检查集群网络。"}
  signatures: []

# One issue that shows what is open, what waits and what is held.
dashboard: true

pull-request:
  title-prefix: "[Klaud Cold]"
  # Stands in the changelog until the pull request has a URL.
  placeholder: PRLINK_PLACEHOLDER
  languages: [en, zh]
  labels: []
  reviewers: []
  draft: false

# Recipes to leave alone, or tags to keep away from:
#   - {recipes: "*-power-ab", reason: "power study", until: 2027-01-31}
#   - {tags: "v0.5.12-*", reason: "slower decoding"}
# A comment on an image line works too: # imagebump: hold <reason>
holds: []

# Hardware that imagebump does not know:
#   - {sku: vr200, arch: arm64, gpu: cuda}
runners: []

# Further repositories to track, on any OCI registry:
#   - {repository: nvcr.io/nvidia/tensorrt-llm/release, name: TensorRT-LLM}
images: []
