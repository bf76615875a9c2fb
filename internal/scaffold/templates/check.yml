name: imagebump check

on:
  pull_request:
    types: [opened, edited, synchronize, reopened]

# The check needs no token, so it is safe on a fork's pull request.
permissions:
  contents: read

concurrency:
  group: imagebump-check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  imagebump-check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The check needs the merge base.
          persist-credentials: false

      - uses: REPLACE-WITH-OWNER/imagebump@main # TODO: the place of your copy of imagebump
        with:
          command: check
