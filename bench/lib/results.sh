# shellcheck shell=bash
# What a run leaves: tables, and on request its rows and a chart.

# render table|chart ROWS_FILE
render() { jq -rs -L "$bench/lib" -f "$bench/lib/$1.jq" "$2"; }

# Found out before the run instead of after it.
check_result_files() {
  local name
  for name in BENCH_{ROWS,CHART}; do
    [[ -z ${!name} || ! -d ${!name} && -d $(dirname "${!name}") ]] || die "$name cannot be written: ${!name}"
  done
}

report() {
  local failed
  echo "$phrase_count phrases;$(sed -n '/^model name/{s/[^:]*://p;q}' /proc/cpuinfo);" \
    "median of $BENCH_ROUNDS × $BENCH_SECONDS s."
  echo
  [[ ! -s $state/rows ]] || render table "$state/rows"
  [[ ! -s $state/figures ]] || printf '\n| Subject | Figure | Measured |\n|---|---|---|\n%s\n' "$(<"$state/figures")"
  [[ -z $BENCH_ROWS ]] || cp "$state/rows" "$BENCH_ROWS"
  failed=$(jq -rs 'map(select(.non2xx + .socketErrors > 0) | "\(.subject) on \(.traffic)") | join("; ")' "$state/rows")
  [[ -z $failed ]] || die "requests failed: $failed"
  if [[ -n $BENCH_CHART ]]; then
    render chart "$state/rows" >"$state/chart"
    cp "$state/chart" "$BENCH_CHART"
  fi
}
