# shellcheck shell=bash
# Bare axum, which gets the same requests as the read API and gives each the same reply.

subject_ceiling() {
  local BENCH_WARMUP=1
  start_ceiling server "$address"
  prepare_requests "$read_api"
  measure
  measure_steady "Steady"
  stop server
}

# start_ceiling NAME ADDRESS
start_ceiling() {
  spawn "$1" taskset -c "$server_core" "$state/tool" ceiling "$2"
  until_up "$1" http "http://$2/api/v1/autocomplete"
}

# probe_ceiling TRAFFIC: prints the ceiling's rate now, from a short round, or null if the run compares nothing with it.
# A shared machine's speed drifts within minutes, so only rates that were taken together make a ratio.
probe_ceiling() {
  local address=127.0.0.1:8079
  if [[ $subject == ceiling || " ${subjects[*]} " != *" ceiling "* ]]; then
    echo null
    return
  fi
  pid_of probe >/dev/null || start_ceiling probe "$address"
  replay "$(paths_of "$read_api" "$corpus/$1.txt")" $(((BENCH_SECONDS + 4) / 5)) 0
  driven | jq '.requests / .seconds'
}
