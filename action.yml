name: benchdb
description: Install benchdb, and optionally measure, compare with history, report and record in one step
branding: {icon: activity, color: blue}

inputs:
  run:
    description: >-
      Bash that runs the benchmarks and leaves their results in $BENCHDB_RESULTS, or stores them with
      `benchdb record`. With neither this nor `results`, the action only puts benchdb on PATH.
    default: ""
  results:
    description: >-
      The file or folder that holds the results, or that `run` writes them to. For `run`, a name
      with an extension is a file, and its folder is made. By default a new folder.
    default: ""
  history:
    description: The address that history is pulled from and recorded to
    default: git:benchdb-data
  record:
    description: Add the results to the history, on events that run accepted code such as a push
    default: "true"
  baseline:
    description: A branch, tag or commit. By default the pull request's target, or the default branch.
    default: ""
  config:
    description: The rules, if they are not in benchdb.json
    default: ""
  gate:
    description: "`enforce`, or `report` to pass whatever the verdict. By default as the rules say."
    default: ""
  max-runs:
    description: How often `run` may run, while one more run could change the verdict
    default: "2"
  shard:
    description: This job's part of a matrix
    default: ""
  expect-shards:
    description: The shards that must have results, as a,b,c or how many
    default: ""
  output:
    description: >-
      A folder. If given, the action only measures, and writes the stamped results there for a later
      job to judge and record.
    default: ""
  comment:
    description: Keep the verdict in a comment on the pull request. Needs `pull-requests` write.
    default: "true"
  github-token:
    description: >-
      For the comment, and for commits that git cannot fetch. It is left out of the environment of
      `run`, but code that runs in the job can still read it.
    default: ${{ github.token }}
  binary:
    description: A benchdb to use. By default the one on PATH, or else one built from the action's source.
    default: ""

outputs:
  verdict:
    description: pass, fail or incomplete
    value: ${{ steps.benchdb.outputs.verdict }}
  rerun:
    description: Whether one more run could still change the verdict
    value: ${{ steps.benchdb.outputs.rerun }}
  regressed:
    description: How many series regressed
    value: ${{ steps.benchdb.outputs.regressed }}
  improved:
    description: How many series improved
    value: ${{ steps.benchdb.outputs.improved }}
  baseline-sha:
    description: The commit that the baseline starts at
    value: ${{ steps.benchdb.outputs.baseline-sha }}
  report:
    description: The file that holds the verdict as JSON
    value: ${{ steps.benchdb.outputs.report }}
  recorded:
    description: Whether the results were added to the history
    value: ${{ steps.benchdb.outputs.recorded }}

runs:
  using: composite
  steps:
    - id: benchdb
      shell: bash
      env:
        BENCHDB_INPUT_RUN: ${{ inputs.run }}
        BENCHDB_INPUT_RESULTS: ${{ inputs.results }}
        BENCHDB_INPUT_HISTORY: ${{ inputs.history }}
        BENCHDB_INPUT_RECORD: ${{ inputs.record }}
        BENCHDB_INPUT_BASELINE: ${{ inputs.baseline }}
        BENCHDB_INPUT_CONFIG: ${{ inputs.config }}
        BENCHDB_INPUT_GATE: ${{ inputs.gate }}
        BENCHDB_INPUT_MAX_RUNS: ${{ inputs.max-runs }}
        BENCHDB_INPUT_SHARD: ${{ inputs.shard }}
        BENCHDB_INPUT_EXPECT_SHARDS: ${{ inputs.expect-shards }}
        BENCHDB_INPUT_OUTPUT: ${{ inputs.output }}
        BENCHDB_INPUT_COMMENT: ${{ inputs.comment }}
        BENCHDB_INPUT_TOKEN: ${{ inputs.github-token }}
        BENCHDB_INPUT_BINARY: ${{ inputs.binary }}
        BENCHDB_INPUT_JOB_ID: ${{ job.check_run_id }}
      run: bash "$GITHUB_ACTION_PATH/action/gate.sh"
