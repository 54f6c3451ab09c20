# shellcheck shell=bash
# The library alone, with no HTTP.

subject_lookup() {
  local label value
  run_to_end lookup taskset -c "$server_core" "$state/tool" lookup "$corpus"/{phrases.tsv,hot.txt,cold.txt}
  while IFS=$'\t' read -r label value; do figure "$label" "$value"; done <"$state/log/lookup.log"
}
