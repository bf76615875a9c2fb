# shellcheck shell=bash
# Checks the last release out of the history, for the compatibility tests, and
# compares the exported Go API with it.
released=5570400
export IMAGEBUMP_RELEASED=${scratch:?}/released
mkdir "$IMAGEBUMP_RELEASED"
git archive "$released" | tar -x -C "$IMAGEBUMP_RELEASED"

GOBIN=$scratch go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
for package in bumper registry gitops; do
  (cd "$IMAGEBUMP_RELEASED" && "$scratch/apidiff" -w "$scratch/$package.api" "./$package")
  broken=$("$scratch/apidiff" -incompatible "$scratch/$package.api" "./$package")
  [[ -z $broken ]] || { echo "$package breaks its released API:$broken" && exit 1; }
done
