# shellcheck shell=bash
# Sends load to the process named `server`, and records the rows of the table.

# note NAME NUMBER: a fact for each later row of this subject.
note() { facts=$(jq -c --arg name "$1" --argjson value "$2" '.[$name] = $value' <<<"$facts"); }

# figure LABEL VALUE: a row of the second table, which has all but the read rates.
figure() {
  say "$subject: $1: $2"
  echo "| $subject | $1 | $2 |" >>"$state/figures"
}

# The server's processor time so far.
cpu_ticks() {
  local pid
  pid=$(pid_of server) && sed 's/.*) //' "/proc/$pid/stat" | awk '{print $12 + $13}'
}

# load TRAFFIC SECONDS: leaves its figures in $state/round. It goes on from where the last one stopped in the file,
# because a repeat of the same queries would find them in a cache.
load() {
  local before
  require_alive server
  before=$(cpu_ticks)
  run_to_end wrk taskset -c "$load_core" wrk -t1 -c32 -d "$2s" --timeout 10s -s "$bench/lib/replay.lua" \
    "http://$address" -- "$state/$1.paths" "${sent[$1]:-0}"
  require_alive server
  tail -n 1 "$state/log/wrk.log" | jq -c --argjson ticks $(($(cpu_ticks) - before)) --argjson hz "$(getconf CLK_TCK)" \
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
  for round in $(seq "$BENCH_ROUNDS"); do
    load "$1" "$BENCH_SECONDS"
    jq -e '.requests > 0' "$state/round" >/dev/null || fail server "no request was answered"
    say "$subject: round $round on $1.txt: $(describe_round)"
    cat "$state/round" >>"$state/rounds"
  done
}

# record_row LABEL: the last rounds, with the facts noted so far.
record_row() {
  local status
  status=/proc/$(pid_of server)/status
  note resident $(($(awk '/^VmRSS/ {print $2}' "$status") * 1024))
  note peak $(($(awk '/^VmHWM/ {print $2}' "$status") * 1024))
  jq -cs --arg subject "$subject" --arg traffic "$1" --argjson facts "$facts" '
    def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
    $facts + {$subject, $traffic, rate: map(.rate) | median, slowest: map(.rate) | min, fastest: map(.rate) | max,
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
