name: Release

on:
  push:
    tags: ["services/*/v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      # An image with Debian's packages runs commands of another architecture while it is built.
      - uses: docker/setup-qemu-action@v3
      - run: echo "$TOKEN" | buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io
        env:
          TOKEN: ${{ github.token }}
      - run: make publish
        env:
          TAG: ${{ github.ref_name }}
          IMAGE_PREFIX: ghcr.io/${{ github.repository_owner }}/xagent-
          GIT_AUTHOR_NAME: github-actions[bot]
          GIT_AUTHOR_EMAIL: github-actions[bot]@users.noreply.github.com
          GIT_COMMITTER_NAME: github-actions[bot]
          GIT_COMMITTER_EMAIL: github-actions[bot]@users.noreply.github.com
