# shellcheck shell=bash
# Sends load to the process named `server`, and records the rows of the table.

# note NAME NUMBER: a fact for each later row of this subject.
note() { facts=$(jq -c --arg name "$1" --argjson value "$2" '.[$name] = $value' <<<"$facts"); }
noted() { jq ".$1" <<<"$facts"; }

# figure LABEL VALUE: a row of the second table, which has all but the read rates.
figure() {
  say "$subject: $1: $2"
  echo "| $subject | $1 | $2 |" >>"$state/figures"
}

# The server's processor time so far, with that of its children that have ended.
cpu_ticks() {
  local pid
  pid=$(pid_of server) && sed 's/.*) //' "/proc/$pid/stat" | awk '{print $12 + $13 + $14 + $15}'
}

# drive COMMAND...: runs a source of load, which ends with its figures as a line of JSON. `driven` prints that line.
drive() { run_to_end driver taskset -c "$load_core" "$@"; }
driven() { tail -n 1 "$state/log/driver.log"; }

# replay PATH_FILE SECONDS LINES_TO_SKIP
replay() { drive wrk -t1 -c32 -d "$2s" --timeout 10s -s "$bench/lib/replay.lua" "http://$address" -- "$1" "$3"; }

# send_requests TRAFFIC SECONDS LINES_TO_SKIP. A subject that speaks no HTTP puts a function of its own in $send_load.
send_requests() { replay "$state/$1.paths" "$2" "$3"; }
send_load=send_requests

# load TRAFFIC SECONDS: leaves its figures in $state/round. It goes on from where the last one stopped in the file,
# because a repeat of the same queries would find them in a cache.
load() {
  local before
  require_alive server
  before=$(cpu_ticks)
  "$send_load" "$1" "$2" "${sent[$1]:-0}"
  require_alive server
  driven | jq -c --argjson ticks $(($(cpu_ticks) - before)) --argjson hz "$(getconf CLK_TCK)" \
    '.rate = .requests / .seconds | .cpu = 100 * $ticks / $hz / .seconds' >"$state/round"
  sent[$1]=$((${sent[$1]:-0} + $(jq .requests "$state/round")))
}

describe_round() { jq -r '"\(.rate | round) requests/s, p99 \(.p99) ms"' "$state/round"; }

warm_up() {
  load "$1" "${2:-$BENCH_WARMUP}"
  say "$subject: warming up on $1.txt: $(describe_round)"
}

# run_rounds TRAFFIC
run_rounds() {
  local round
  : >"$state/rounds"
  probe_ceiling "$1" >"$state/probes"
  for round in $(seq "$BENCH_ROUNDS"); do
    load "$1" "$BENCH_SECONDS"
    jq -e '.requests > 0' "$state/round" >/dev/null || fail server "no request was answered"
    say "$subject: round $round on $1.txt: $(describe_round)"
    cat "$state/round" >>"$state/rounds"
    probe_ceiling "$1" >>"$state/probes"
  done
  note resident "$(memory_of server VmRSS)"
  note peak "$(memory_of server VmHWM)"
}

# record_row LABEL: the last rounds, with the facts noted so far.
record_row() {
  jq -cs -L "$bench/lib" --arg subject "$subject" --arg traffic "$1" --argjson facts "$facts" \
    --argjson phrases "$phrase_count" --slurpfile ceilings "$state/probes" 'include "format";
    def of_ceiling: [keys[] as $at | 2 * .[$at].rate / ($ceilings[$at] + $ceilings[$at + 1])] | median;
    $facts + {$subject, $traffic, $phrases, rates: map(.rate), $ceilings,
      ofCeiling: (if $ceilings[0] then of_ceiling elif $subject == "ceiling" then 1 else null end),
      rate: map(.rate) | median, slowest: map(.rate) | min, fastest: map(.rate) | max,
      p99: map(.p99) | median, cpu: map(.cpu) | median,
      non2xx: map(.non2xx) | add, socketErrors: map(.socketErrors) | add}' "$state/rounds" >>"$state/rows"
}

# measure [ROUNDS_FUNCTION]: a row for each traffic file. A subject that notes more wraps `run_rounds`.
measure() {
  local traffic
  for traffic in "${traffics[@]}"; do
    warm_up "$traffic"
    "${1:-run_rounds}" "$traffic"
    record_row "$traffic.txt"
  done
}
