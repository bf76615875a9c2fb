version: 2
project_name: imagebump

before:
  hooks:
    - sh -c 'mkdir -p completions && for shell in bash zsh fish; do go run ./cmd/imagebump completion $shell >completions/imagebump.$shell || exit; done'

builds:
  - main: ./cmd/imagebump
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post: bash .ci/wheels.sh {{ .Path }} {{ .Os }}/{{ .Arch }} {{ .Version }}

archives:
  - formats: [tar.gz]
    files: [README.md, README_zh.md, CHANGELOG.md, CONTRIBUTING.md, docs/*.md, completions/*]

checksum:
  name_template: checksums.txt
  extra_files: [{glob: dist/wheels/*.whl}]

release:
  extra_files: [{glob: dist/wheels/*.whl}]
