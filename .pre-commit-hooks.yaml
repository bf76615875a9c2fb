- id: imagebump-lint
  name: imagebump lint
  description: Check how vLLM and SGLang are started against the source of the pinned version.
  entry: imagebump lint
  language: python
  files: &launches (?i)(\.(ya?ml|json|tpl|sh|bash|slurm|sbatch|sub|zsh|env|tf|tfvars|hcl|nomad|container|service|j2|jinja|tmpl|gotmpl|toml|py)|(docker|container)file[^/]*|requirements[^/]*\.txt)$
  require_serial: true
- id: imagebump-lint-source
  name: imagebump lint
  description: The same, built from this repository's source.
  entry: imagebump lint
  language: golang
  files: *launches
  require_serial: true
