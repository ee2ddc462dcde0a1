# Judges each pull request by the base branch's journeys. If it breaks one, posts a verified repair as a comment.
name: Verify pull request

on: pull_request

permissions:
  contents: read
  # For `/sitemend accept` comments.
  pull-requests: read

concurrency:
  group: sitemend-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    outputs:
      outcome: ${{ steps.sitemend.outputs.outcome }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: sitemend
        uses: OWNER/sitemend/deploy/action@REF
        with:
          command: verify
          # Your own team may change any file; a fork's patch has to pass the gate.
          trusted: ${{ github.event.pull_request.head.repo.full_name == github.repository }}

  suggest:
    needs: verify
    # A fork's token cannot comment.
    if: >-
      failure() && contains(fromJSON('["regressed", "not_fixed", "partial"]'), needs.verify.outputs.outcome) &&
      github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          # The patch has to fit the pull request's own commit, not its merge with the base.
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - uses: OWNER/sitemend/deploy/action@REF
        with:
          command: repair
          publish: comment
