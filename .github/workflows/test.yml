name: Test

on:
  push:
    branches-ignore: [catalog]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 80
    # The tests install Debian's packages, and need root to run an image.
    container:
      image: golang:1.26-bookworm
      options: --init --privileged
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make lint
      - run: make test
      - run: make test-race
