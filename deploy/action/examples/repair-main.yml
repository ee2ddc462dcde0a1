# Runs the journeys on main. If one fails, opens a pull request with a verified repair.
# The repository must allow it: Settings > Actions > General > Workflow permissions.
name: Repair main

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: sitemend-repair

jobs:
  repair:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: sitemend
        uses: OWNER/sitemend/deploy/action@REF
        with:
          command: repair
          publish: pull-request
          # With an app's or a person's token, the pull request's checks start without waiting for approval.
          github-token: ${{ secrets.SITEMEND_GITHUB_TOKEN || github.token }}
        # All are optional.
        env:
          SITEMEND_MODEL: ${{ vars.SITEMEND_MODEL }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          SITEMEND_SLACK_WEBHOOK: ${{ secrets.SITEMEND_SLACK_WEBHOOK }}
      - name: Stay red until the repair is merged
        if: steps.sitemend.outputs.outcome == 'verified'
        run: exit 1
