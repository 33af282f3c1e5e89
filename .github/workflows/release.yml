# Builds and tries a wheel and an archive for each system, and keeps them as the run's artifacts.
# It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - name: Keep line endings as committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Collect the licences
        run: scripts/notices >THIRD-PARTY-LICENSES
      # On Linux this builds in a container with an old glibc, so the binary runs on older systems.
      - name: Build the wheel
        uses: PyO3/maturin-action@e83996d129638aa358a18fbd1dfb82f0b0fb5d3b # v1.51.0
        with:
          maturin-version: v1.17.3
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - name: Install the wheel, and gate a commit with it
        run: |
          python -m pip install --no-index --find-links wheels tallybook
          .ci/first-gate "$(command -v tallybook)"
      - name: Pack the same binary as an archive
        env:
          TAR: ${{ runner.os == 'macOS' && 'gtar' || 'tar' }}
        # Git for Windows keeps shasum in core_perl.
        run: PATH=$PATH:/usr/bin/core_perl scripts/archive archives "$(command -v tallybook)"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: tallybook-${{ matrix.target }}
          path: |
            wheels/
            archives/
          if-no-files-found: error
