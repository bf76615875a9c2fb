- id: imagebump-lint
  name: imagebump lint
  description: Check how vLLM and SGLang are started against the source of the pinned version.
  entry: imagebump lint
  language: golang
  files: (?i)(\.(ya?ml|json|tpl|sh|bash|slurm|sbatch|env)|(docker|container)file[^/]*)$
  require_serial: true
