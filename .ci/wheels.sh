#!/usr/bin/env bash
# Wraps one of a release's binaries in a wheel. pip puts it on the PATH, so no Python starts before it.
set -euo pipefail
binary=$1 platform=$2
version=${3/-SNAPSHOT-/.dev0+} # Python has its own spelling of versions.
version=${version/-/}

case $platform in
  linux/amd64) tags=(manylinux_2_17_x86_64 musllinux_1_1_x86_64) ;;
  linux/arm64) tags=(manylinux_2_17_aarch64 musllinux_1_1_aarch64) ;;
  darwin/amd64) tags=(macosx_12_0_x86_64) ;;
  darwin/arm64) tags=(macosx_12_0_arm64) ;;
  *) echo "no wheel is known for $platform; add its tag to $0" >&2 && exit 1 ;;
esac

tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
stem=$tree/imagebump-$version
mkdir -p "$stem.data/scripts" "$stem.dist-info" dist/wheels
cp "$binary" "$stem.data/scripts/imagebump"

cat - README.md >"$stem.dist-info/METADATA" <<END
Metadata-Version: 2.1
Name: imagebump
Version: $version
Summary: Lints how vLLM and SGLang are started, and keeps their images fresh
Description-Content-Type: text/markdown

END
{
  printf 'Wheel-Version: 1.0\nGenerator: imagebump\nRoot-Is-Purelib: false\n'
  printf 'Tag: py3-none-%s\n' "${tags[@]}"
} >"$stem.dist-info/WHEEL"
wheel pack --dest-dir dist/wheels "$tree"
