name: imagebump

on:
  schedule:
    # A run with nothing to do writes nothing, so it can be frequent.
    - cron: "17 * * * *"
  issues:
    types: [edited] # A tick on the dashboard.
  workflow_dispatch:
    inputs:
      dry-run:
        description: Show the actions without doing them
        type: boolean
        default: true
      engine:
        description: For a one-off bump, vllm or sglang
        type: string
      target:
        description: For a one-off bump, a version, a full tag, latest or nightly
        type: string
      filter:
        description: Parts of the keys that imagebump report shows
        type: string
      args:
        description: Further flags, such as --one-pr
        type: string

# The App's token does the writing.
permissions: {}

jobs:
  imagebump:
    name: imagebump
    # Only a person's edit of the dashboard, so that the bot's own start nothing.
    if: >-
      github.event_name != 'issues' ||
      (github.event.sender.type == 'User' && github.event.issue.user.type == 'Bot' && contains(github.event.issue.body, '<!--box:pause-->'))
    # On the job, so that a run which is skipped takes no waiting one's place.
    concurrency:
      group: imagebump
      cancel-in-progress: false
      queue: max # Otherwise GitHub keeps one waiting job, and drops the tick before it.
    permissions:
      contents: read # To check the repository out.
    environment: imagebump # Keeps the App's key from other workflows.
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          persist-credentials: false

      # What is done with the workflow's own token starts no other workflow.
      - id: app
        uses: actions/create-github-app-token@fee1f7d63c2ff003460e3d139729b119787bc349 # v2.2.2
        with:
          app-id: ${{ vars.IMAGEBUMP_APP_ID }}
          private-key: ${{ secrets.IMAGEBUMP_APP_KEY }}
          permission-contents: write
          permission-pull-requests: write
          permission-issues: write
          permission-checks: read
          permission-statuses: read
          permission-actions: write # To run a sweep again that the cluster made fail.
          # The token has no permission that is not named here, and the App must have each.
          # permission-workflows: write # For pins in .github/workflows.
          # permission-members: read # To ask a team for a review.

      - uses: REPLACE-WITH-OWNER/imagebump@main # TODO: your copy of imagebump, pinned to a commit
        with:
          command: ${{ (inputs.engine || inputs.target) && 'bump' || 'run' }}
          token: ${{ steps.app.outputs.token }}
          # Only a dry run, until you set the repository's variable IMAGEBUMP_LIVE to true, or start one by hand.
          dry-run: ${{ inputs.dry-run || (github.event_name != 'workflow_dispatch' && vars.IMAGEBUMP_LIVE != 'true') }}
          engine: ${{ inputs.engine }}
          target: ${{ inputs.target }}
          filter: ${{ inputs.filter }}
          args: ${{ inputs.args }}
