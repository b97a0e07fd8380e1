name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        part: [fast, sandbox, real, long, demo]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/pulumi-neutron
          key: programs-${{ matrix.part }}-${{ runner.arch }}-${{ hashFiles('stacks/toolchain/**', 'sandbox/**', 'uv.lock') }}
          restore-keys: programs-${{ matrix.part }}-${{ runner.arch }}-
      - name: Allow the user namespaces in which tests confine processes
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run ${{ matrix.part }}

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag neutron-operator .
      - name: Check that the image has its toolchain without a network
        run: docker run --rm --network none --read-only --tmpfs /tmp neutron-operator setup

  node:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - run: uv sync --locked
      - name: Load the kernel modules that the node's network uses
        run: sudo modprobe --all br_netfilter tun
      - name: Run the tests on a real kubelet
        run: sudo .venv/bin/pytest -m node -n0 --basetemp="$RUNNER_TEMP/pytest"
      - name: Make the node's logs readable
        if: failure()
        run: sudo chmod -R a+rX "$RUNNER_TEMP/pytest"
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: node-logs
          path: ${{ runner.temp }}/pytest/node-logs

  neighbours:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - name: Allow the user namespaces in which tests confine processes
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the servers that real Neutron needs
        run: sudo apt-get update && sed 's/#.*//' sandbox/real/packages.txt | xargs sudo apt-get install -y --no-install-recommends
      - run: uv sync --locked
      - name: Load the kernel modules that the nodes' network uses
        run: sudo modprobe --all br_netfilter tun
      - run: sudo .venv/bin/pytest -m neighbours -n0 --durations=30

  publish:
    if: github.ref_type == 'tag'
    needs: [test, image, node, neighbours]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - name: Package the wheel and the charts
        run: |
          registry="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          echo "REGISTRY=$registry" >> "$GITHUB_ENV"
          deploy/package "${GITHUB_REF_NAME#v}" "$registry/pulumi-neutron" dist
      - name: Push the image and the charts
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --tag "$REGISTRY/pulumi-neutron:${GITHUB_REF_NAME#v}" .
          for chart in dist/*.tgz; do helm push "$chart" "oci://$REGISTRY/charts"; done
      - name: Build the component's SDKs
        run: uv run python -m scripts.sdks dist/sdks
      - name: Make the release
        run: >-
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          dist/*.whl dist/*.tgz dist/sdks/*.whl dist/sdks/*.tgz
