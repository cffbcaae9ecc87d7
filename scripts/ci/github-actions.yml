# Copy this to .github/workflows/gpubench.yml in your repository. If your default branch
# is not main, change the two places that name it. The runner must be version 2.327.1 or
# later, with gpubench on its PATH.
#
# The first run on main makes the baseline. To accept a regression, choose "Run workflow"
# on main in the Actions tab, and tick the box.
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
        description: Make this run of main the baseline, even if it regressed
        type: boolean
        default: false

permissions:
  contents: read

# All branches are in one group, since they share the GPU and the cache.
concurrency:
  group: gpubench
  # Up to 100 runs wait their turn. Without this, a new run cancels the one that is
  # waiting, which may be the one that accepts a regression.
  queue: max

jobs:
  gate:
    # This skips pull requests from forks. A fork can edit this file too, which is why
    # GitHub recommends self-hosted runners only for private repositories.
    if: github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository
    # Add the label of your GPU runner.
    runs-on: [self-hosted, linux]
    timeout-minutes: 30
    env:
      GPUBENCH_RECORD: ${{ github.ref == 'refs/heads/main' }}
      GPUBENCH_ACCEPT: ${{ inputs.accept == true }}
      # Other repositories' jobs on this machine wait for the same lock.
      GPUBENCH_LOCK: /tmp/gpubench.lock
    steps:
      - uses: actions/checkout@v5
      - name: Restore the baselines and the history
        uses: actions/cache/restore@v5
        with:
          path: gpubench-state
          key: gpubench-state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: gpubench-state-
      # To gate benchmarks of your own, run them under the lock first, and give
      # gate their output in place of --backend cuda.
      - name: Measure and judge
        run: >-
          flock "$GPUBENCH_LOCK" gpubench gate --backend cuda --dir gpubench-state --out gpubench-report
          --record="$GPUBENCH_RECORD" --accept="$GPUBENCH_ACCEPT" --label "$GITHUB_SHA"
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('gpubench-report/summary.md') != '' }}
        run: cat gpubench-report/summary.md >>"$GITHUB_STEP_SUMMARY"
      - name: Save the baselines and the history
        if: ${{ !cancelled() && env.GPUBENCH_RECORD == 'true' && hashFiles('gpubench-state/history/*') != '' }}
        uses: actions/cache/save@v5
        with:
          path: gpubench-state
          key: gpubench-state-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: gpubench-report-${{ github.run_attempt }}
          path: gpubench-report
