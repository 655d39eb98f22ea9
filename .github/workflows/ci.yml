# Keep logic in scripts/, where it can be run and tested without GitHub.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # The tests compare Trufa with Debian's Lua, libraries and tools.
    container:
      image: rust:1-bookworm
      options: --init
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: bash .ci/run
        env:
          # Firefox refuses to run as root in a home folder that is another user's.
          HOME: /root

  others:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-latest
            suites: rust cases node
          # Many of the Node tests need a Unix shell or its signals.
          - os: windows-latest
            suites: rust cases
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: node scripts/test.js ${{ matrix.suites }}

  artifacts:
    if: github.ref_type == 'tag'
    needs: [linux, others]
    strategy:
      matrix:
        include:
          - os: ubuntu-latest
            parts: command crates npm site
          - os: ubuntu-24.04-arm
            parts: command
          - os: macos-latest
            parts: command
          - os: windows-latest
            parts: command
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: node scripts/artifacts.js ${{ matrix.parts }} --tag "$TAG"
        shell: bash
        env:
          TAG: ${{ github.ref_name }}
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: target/artifacts
          if-no-files-found: error
