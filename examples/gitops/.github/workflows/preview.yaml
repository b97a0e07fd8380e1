# For .github/workflows/ of the repository that holds your clouds. It comments on each pull request with the preview,
# and fails if merging would delete a resource or risk data. clouds/kustomization.yaml lists what is applied to the
# management cluster. For plain files with no kustomization, write `-R -f clouds` for `-k clouds`.
name: Neutron preview
on:
  pull_request:
    paths: ["clouds/**"]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: neutron-preview-${{ github.event.number }}
  cancel-in-progress: true
jobs:
  preview:
    # A runner that reaches the management cluster, with neutronctl and gh installed. Forks get no kubeconfig.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - name: Validate
        run: neutronctl validate -k clouds
      - name: Preview and comment
        env:
          KUBECONFIG_TEXT: ${{ secrets.NEUTRON_PREVIEW_KUBECONFIG }}
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
        run: |
          work=$(mktemp -d)
          trap 'rm -rf "$work"' EXIT
          printf '%s\n' "$KUBECONFIG_TEXT" > "$work/kubeconfig"
          status=0
          neutronctl preview --kubeconfig "$work/kubeconfig" -k clouds --prune -l fleet=prod \
            --fail-on irreversible --markdown > "$work/preview.md" || status=$?
          test -s "$work/preview.md" || echo "The Neutron preview failed; see the log of its job." > "$work/preview.md"
          head -c 65000 "$work/preview.md" | gh pr comment "$PULL_REQUEST" --edit-last --create-if-none --body-file -
          exit "$status"
