name: sitemend
description: Test a site, verify a pull request or repair a failure, with annotations, a step summary and an HTML report.

inputs:
  command:
    description: "`verify`, `test`, `scan` or `repair`."
    default: verify
  site:
    description: The folder that holds sitemend.toml.
    default: .
  rev:
    description: What `verify` judges, as for --rev. Defaults to the pull request or the push.
    default: ""
  trusted:
    description: With `verify`, run the change's own journeys, tests and dependencies, as --trusted does.
    default: "false"
  publish:
    description: Where a verified repair goes. `pull-request` opens one, `comment` posts on this one, `none` does neither.
    default: none
  arguments:
    description: More flags for the command, split as a shell would but never run by one.
    default: ""
  github-token:
    description: Used only to read acceptances and to publish. With the job's own, the pull request's workflows wait for a person's approval.
    default: ${{ github.token }}
  artifact:
    description: The name under which the reports and the patch are uploaded. Empty uploads nothing.
    default: sitemend-${{ github.job }}
  binary:
    description: A sitemend that is already installed. Otherwise it is this action's release, or else built from its source.
    default: ""

outputs:
  outcome:
    description: The run's outcome; `unchanged` if `verify` had nothing to judge; `error` if there was no run.
    value: ${{ steps.judge.outputs.outcome }}
  run:
    description: The run's id.
    value: ${{ steps.judge.outputs.run }}
  reports:
    description: The folder with result.json, report.html, junit.xml, summary.md and, after a repair, the patch.
    value: ${{ steps.judge.outputs.reports }}
  pull-request-url:
    description: The pull request or the comment that holds the repair.
    value: ${{ steps.publish.outputs.url }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/run.py" source

    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/sitemend-bin
        key: sitemend-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}

    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/run.py" build
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}

    # Saved now, since a job that finds a failure would never reach a post step's save.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/sitemend-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # Only this step and `publish` see the token. No code of the site runs in them.
    - id: accepted
      if: inputs.command == 'verify' && github.event.pull_request.number
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/run.py" accepted
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}

    - id: judge
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/run.py" judge
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SITE: ${{ inputs.site }}
        INPUT_REV: ${{ inputs.rev }}
        INPUT_TRUSTED: ${{ inputs.trusted }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_BINARY: ${{ inputs.binary }}
        ACCEPTED: ${{ steps.accepted.outputs.ids }}

    - id: publish
      if: inputs.command == 'repair' && inputs.publish != 'none' && steps.judge.outputs.outcome == 'verified'
      shell: bash
      run: python3 "$GITHUB_ACTION_PATH/run.py" publish
      env:
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_BINARY: ${{ inputs.binary }}
        RUN: ${{ steps.judge.outputs.run }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        IS_JOB_TOKEN: ${{ inputs.github-token == github.token }}

    - if: ${{ !cancelled() && inputs.artifact != '' && steps.judge.outputs.run != '' }}
      uses: actions/upload-artifact@v6
      continue-on-error: true
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.judge.outputs.reports }}
