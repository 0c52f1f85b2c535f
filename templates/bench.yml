name: bench
on:
  push:
    branches: [__BRANCH__]
  pull_request:
  merge_group:
permissions:
  contents: read
concurrency: # each push has a group of its own, so that no baseline is cancelled
  group: bench-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true
env:
  HISTORY: __HISTORY__
  SHARDS: __SHARDS__ # the same as the matrix
jobs:
  measure:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [__SHARD_LIST__]
    steps:
      - uses: actions/checkout@v7
      # Steps that build your benchmarks go here.
      - uses: __ACTION__
        with:
          # This leaves results in $BENCHDB_RESULTS. It runs again if one run leaves the verdict open.
          run: __RUN__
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
      - uses: __ACTION__
      - uses: actions/download-artifact@v8
        with:
          pattern: bench-*
          path: ${{ runner.temp }}/stamped
      - run: benchdb pull "$HISTORY"
      - run: if [ -d "$RUNNER_TEMP/stamped" ]; then benchdb ingest "$RUNNER_TEMP/stamped"; fi
      - run: benchdb compare --expect-shards "$SHARDS" --report "$RUNNER_TEMP/verdict.json"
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
      - uses: __ACTION__
      - uses: actions/download-artifact@v8
        with:
          pattern: bench-*
          path: ${{ runner.temp }}/stamped
      - run: benchdb upload "$RUNNER_TEMP/stamped" --to "$HISTORY" --compact
