# A tag vVERSION drafts a release: the source archive, a package for each processor, and checksums.
# Started by hand, it builds and tries them, and publishes nothing.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  source:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: make dist ACTION="$GITHUB_REPOSITORY@$GITHUB_REF_NAME"
      - name: The tag is the Makefile's VERSION
        if: github.ref_type == 'tag'
        run: test -e "build/dist/benchdb-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v7
        with:
          name: source
          path: build/dist/*.tar.gz
          if-no-files-found: error

  package:
    needs: source
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, cuda: true }
          - { runner: ubuntu-24.04-arm, cuda: false }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: source
      - run: tar --extract --strip-components=1 --file benchdb-*.tar.gz
      - run: scripts/setup.sh mpi
      - if: matrix.cuda
        uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - if: matrix.cuda
        run: |
          micromamba create --quiet --yes --prefix "$RUNNER_TEMP/cuda" --channel conda-forge \
            cuda-nvcc-impl=13 cuda-cudart-dev cuda-cudart-static libcublas-dev libcudnn-dev
          echo "NVCC=$RUNNER_TEMP/cuda/bin/nvcc" >> "$GITHUB_ENV"
      - run: make deb WERROR=1
      - run: sudo apt-get install --yes ./build/dist/*.deb
      - run: scripts/try-installed.sh
      - if: matrix.cuda
        run: test -x /usr/libexec/benchdb/benchdb-cuda
      - uses: actions/upload-artifact@v7
        with:
          name: package-${{ matrix.runner }}
          path: build/dist/*.deb
          if-no-files-found: error

  draft:
    needs: package
    if: github.event_name == 'push' # a run by hand can be on a tag too
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum benchdb* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes benchdb* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
