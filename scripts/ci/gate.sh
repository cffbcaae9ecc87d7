#!/usr/bin/env bash
# Calls gpubench gate with settings from the environment. Its arguments are
# further flags of that command, and its exit status is that command's.
#
#   GPUBENCH            the program (default gpubench)
#   GPUBENCH_STATE      --dir (default gpubench-state)
#   GPUBENCH_OUT        --out (default gpubench-report)
#   GPUBENCH_RECORD     true: --record
#   GPUBENCH_ACCEPT     true: --accept
#   GPUBENCH_LABEL      --label
#   GPUBENCH_THRESHOLD  values for --threshold, separated by spaces
set -uo pipefail

out=${GPUBENCH_OUT:-gpubench-report}
# Naming the back end keeps a runner that has lost its GPU from passing on the emulator.
flags=(--backend cuda --allow-missing --dir "${GPUBENCH_STATE:-gpubench-state}" --out "$out" --label "${GPUBENCH_LABEL:-}")
[[ ${GPUBENCH_RECORD:-} != true ]] || flags+=(--record)
[[ ${GPUBENCH_ACCEPT:-} != true ]] || flags+=(--accept)
read -ra thresholds <<<"${GPUBENCH_THRESHOLD:-5%}"
for threshold in "${thresholds[@]}"; do
	flags+=(--threshold "$threshold")
done

# A summary that this job did not write is neither deleted nor published.
summary_version() { stat -c '%i %y' -- "$out/summary.md" 2>/dev/null; }
earlier=$(summary_version)
"${GPUBENCH:-gpubench}" gate "${flags[@]}" "$@"
status=$?
if [[ -n ${GITHUB_STEP_SUMMARY:-} && -f $out/summary.md && $(summary_version) != "$earlier" ]]; then
	cat -- "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"
fi
exit $((status > 2 ? 2 : status))
