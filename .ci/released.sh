# shellcheck shell=bash
# Checks each release out of the history, for the compatibility tests. The newest comes last.
export IMAGEBUMP_RELEASED=
for release in 5570400 b1c439f c56cdb2; do
  tree=${scratch:?}/$release
  mkdir "$tree"
  git archive "$release" | tar -x -C "$tree"
  IMAGEBUMP_RELEASED+=${IMAGEBUMP_RELEASED:+:}$tree
done
