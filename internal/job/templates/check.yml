name: imagebump check

on:
  pull_request:
    types: [opened, edited, synchronize, reopened]

# The check needs no token, so it is safe on a fork's pull request.
permissions: {}

concurrency:
  group: imagebump-check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  imagebump-check:
    name: imagebump check
    permissions:
      contents: read # To check the change out.
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          fetch-depth: 0 # The check needs the merge base.
          persist-credentials: false

      - uses: REPLACE-WITH-OWNER/imagebump@main # TODO: your copy of imagebump, pinned to a commit
        with:
          command: check
