# shellcheck shell=bash
# Checks each release out of the history, for the compatibility tests, and
# compares the exported Go API with it. The newest comes last.
releases=(5570400 b1c439f)
export IMAGEBUMP_RELEASED=

GOBIN=${scratch:?} go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
for release in "${releases[@]}"; do
  tree=$scratch/$release
  mkdir "$tree"
  git archive "$release" | tar -x -C "$tree"
  IMAGEBUMP_RELEASED+=${IMAGEBUMP_RELEASED:+:}$tree

  for package in . bumper registry gitops; do
    compgen -G "$tree/$package/*.go" >/dev/null || continue # The first release had no root package.
    (cd "$tree" && "$scratch/apidiff" -w "$scratch/released.api" "./$package")
    broken=$("$scratch/apidiff" -incompatible "$scratch/released.api" "./$package")
    [[ -z $broken ]] || { echo "$package breaks the API of $release:$broken" && exit 1; }
  done
done
