name: bench
on:
  push:
    branches: ["main"]
  pull_request:
  merge_group:
permissions:
  contents: read
concurrency: # each push has a group of its own, so that no baseline is cancelled
  group: bench-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true
env:
  HISTORY: "git:benchdb-data"
  SHARDS: "all" # the same as the matrix
jobs:
  measure:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: ["all"]
    steps:
      - uses: actions/checkout@v7
      - uses: ./
        with:
          # This leaves results in $BENCHDB_RESULTS. It runs again if one run leaves the verdict open.
          run: "python3 bench/gate.py benchdb \"$BENCHDB_RESULTS\""
          config: bench/gate.json
          shard: ${{ matrix.shard }}
          history: ${{ env.HISTORY }}
          output: ${{ runner.temp }}/stamped
      - uses: actions/upload-artifact@v7 # a push keeps what a failed command did measure
        if: ${{ !cancelled() && (success() || github.event_name == 'push') }}
        with:
          name: bench-${{ matrix.shard }}-${{ github.run_attempt }} # "Re-run failed jobs" adds to these
          path: ${{ runner.temp }}/stamped

  gate: # make this the required check
    needs: measure
    if: ${{ always() && github.event_name != 'push' }} # a skipped check would count as passed
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: ./
      - uses: actions/download-artifact@v8
        with:
          pattern: bench-*
          path: ${{ runner.temp }}/stamped
      - run: benchdb pull "$HISTORY"
      - run: if [ -d "$RUNNER_TEMP/stamped" ]; then benchdb ingest "$RUNNER_TEMP/stamped"; fi
      - run: benchdb compare --config bench/gate.json --expect-shards "$SHARDS" --report "$RUNNER_TEMP/verdict.json"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v7
        if: ${{ always() }}
        with:
          name: verdict
          path: ${{ runner.temp }}/verdict.json
          overwrite: true

  record: # the only job that can write history, and it runs none of the benchmarks' code
    needs: measure
    if: ${{ always() && github.event_name == 'push' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: ./
      - uses: actions/download-artifact@v8
        with:
          pattern: bench-*
          path: ${{ runner.temp }}/stamped
      - run: benchdb upload "$RUNNER_TEMP/stamped" --to "$HISTORY" --compact
