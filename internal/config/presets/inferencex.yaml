# InferenceX since its project moved to inferencex-e2e/.
files: [inferencex-e2e/configs/*-master.yaml]
changelog: inferencex-e2e/perf-changelog.yaml
changelog-entry:
  whole-curves: true
limits:
  open: 25
  sweeps: 5
sweep:
  drafts: true
  retries: 1
  jobs: ["canary /", "single-node ", "multi-node ", "agentic ", "eval /", "video /"]
  ignored-jobs: [al-gate]
pull-request:
  style: folded
  title-prefix: "[imagebump]"
  commit: conventional
  ai-disclosure: true
  placeholder: XXX
