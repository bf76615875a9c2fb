name: Table of facts

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: table

jobs:
  table:
    name: Propose a new table
    permissions:
      contents: write # To push its branch.
      pull-requests: write # To propose it.
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version-file: go.mod
      - name: Read each release
        run: go run ./internal/engine/maketable
        env:
          GITHUB_TOKEN: ${{ github.token }}
      # A pull request that this token opens starts no CI, so the tests run here.
      - run: go test ./...
      - name: Propose what has changed
        run: |
          git add internal/engine/table
          git diff --cached --quiet && exit
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message 'Build the newest releases in' --message 'Lint can then judge them with no network.'
          gh auth setup-git
          git push --force origin HEAD:refs/heads/table-of-facts
          gh pr list --head table-of-facts | grep . || gh pr create --head table-of-facts --fill-first
        env:
          GH_TOKEN: ${{ github.token }}
