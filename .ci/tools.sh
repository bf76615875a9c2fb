# shellcheck shell=bash
# Installs the tools that are not on the PATH, from Debian and conda-forge.

# Gitea runs as another user when we are root, so the folder is not under $HOME.
tools=${IMAGEBUMP_TOOLS:-/var/tmp/imagebump-tools-$UID}
export PATH=$PATH:$tools/bin

absent() {
  for package in "$@"; do
    command -v "${package%=*}" >/dev/null || echo "$package"
  done
}

mapfile -t packages < <(absent git gcc docker-registry)
if ((${#packages[@]})); then
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((UID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${packages[@]}" libc6-dev
fi

mapfile -t packages < <(absent golangci-lint=2.12.2 goreleaser=2.11.2 actionlint=1.7.12 gitea=1.25.5 shellcheck zizmor wheel uv)
if ((${#packages[@]})); then
  if ! command -v micromamba >/dev/null; then
    echo "install micromamba, or put these on the PATH: ${packages[*]}" >&2
    exit 1
  fi
  verb=create
  [[ ! -d $tools/conda-meta ]] || verb=install
  micromamba "$verb" -y -q -p "$tools" -c conda-forge "${packages[@]}"
fi
