# shellcheck shell=bash
# Runs commands as named stages, and reports each one's time.

stage_lines=()
stages_status=0

# stage NAME COMMAND...: a failure is remembered, and does not stop the later stages.
stage() {
  local start=$SECONDS verdict=passed seconds
  echo "=== $1" >&2
  "${@:2}" || verdict=FAILED stages_status=1
  seconds=$((SECONDS - start))
  stage_lines+=("$(printf '%-10s %3d:%02d  %s' "$1" $((seconds / 60)) $((seconds % 60)) $verdict)")
  echo "=== ${stage_lines[-1]}" >&2
}

# Fails if any stage did.
report_stages() {
  printf '%s\n' "" "${stage_lines[@]}"
  printf '%-10s %3d:%02d\n' total $((SECONDS / 60)) $((SECONDS % 60))
  return $stages_status
}
