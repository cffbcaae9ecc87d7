# Copy to .github/workflows/gpubench.yml. docs/regressions.md explains it.
name: gpubench

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    # A nightly run feeds the history, and keeps the cache from expiring.
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the baseline, even if it regressed
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: gpubench-${{ github.ref }}

jobs:
  gate:
    # Code from a fork must not run on your own machine.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    # Add the label of your GPU runner.
    runs-on: [self-hosted, linux]
    timeout-minutes: 30
    env:
      GPUBENCH: ./gpubench
      GPUBENCH_RECORD: ${{ github.ref == 'refs/heads/main' }}
      GPUBENCH_ACCEPT: ${{ inputs.accept == true }}
      GPUBENCH_LABEL: ${{ github.sha }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build
        run: CGO_ENABLED=0 go build -o gpubench ./cmd/gpubench
      - name: Restore the baseline and the history
        uses: actions/cache/restore@v5
        with:
          path: gpubench-state
          key: gpubench-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: gpubench-state-
      - name: Measure and compare
        run: scripts/ci/gate.sh
      - name: Save the baseline and the history
        if: ${{ !cancelled() && env.GPUBENCH_RECORD == 'true' && hashFiles('gpubench-state/history/*') != '' }}
        uses: actions/cache/save@v5
        with:
          path: gpubench-state
          key: gpubench-state-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: gpubench-report-${{ github.run_attempt }}
          path: gpubench-report
