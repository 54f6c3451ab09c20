# shellcheck shell=bash
# The real pipeline as plain processes, with this script in the operator's place.

postgres_bin=/usr/lib/postgresql/15/bin
postgres_url=postgres://bench@127.0.0.1:5432
database=copy
server_metrics=127.0.0.1:9090
aggregator_metrics=127.0.0.1:9091
admin_url=http://127.0.0.1:8081
admin_token=bench
import_seconds=

install_pod() {
  install_apt postgresql-15
  install_conda redis redis-server
  link_tools redis redis-server redis-cli
}
install_redis() { install_pod; }
install_redis-starts() { install_pod; }

subject_pod() {
  local send_load=send_after_a_change
  start_pipeline '{}'
  figure "Import" "$import_seconds s, with the aggregator at $(megabytes "$import_peak") at most"
  figure "Build" "$(noted build) s, in $(megabytes "$(noted buildPeak)") at most"
  time_starts
  check_answers exact 100
  measure rounds_with_redis
  figure "Server memory, settled" "$(server_memory)"
  measure_steady_with_changes
  figure "Server memory after the changes" "$(server_memory)"
  stop server aggregator redis
}

# A change outdates the answers that a server has kept, and a shop that learns has one at each flush.
send_after_a_change() {
  local before
  before=$(served_phrases)
  admin POST 'import?source=rounds' --data-binary "zq round $before" >/dev/null
  until_up server serves_at_least $((before + 1))
  send_requests "$@"
}

server_memory() {
  echo "$(megabytes "$(memory_of server VmRSS)"), with a peak of $(megabytes "$(memory_of server VmHWM)")"
}

# One start for each round, of which the pipeline's was the first.
time_starts() {
  local starts=("$start_micros")
  while ((${#starts[@]} < BENCH_ROUNDS)); do
    stop server
    start_server
    starts+=("$start_micros")
  done
  figure "Server start to ready" "$(jq -rs -L "$bench/lib" 'include "format";
    map(. / 1e6) | "\(median | fixed(2)) s (\(min | fixed(2))–\(max | fixed(2)))"' <<<"${starts[*]}")"
}

subject_redis() { measure_redis_placement inside true; }

subject_redis-starts() { measure_redis_placement starts false; }

# measure_redis_placement MODE MATCH_INSIDE
measure_redis_placement() {
  start_pipeline "{placement: \"Redis\", anyWordOrder: false, typoTolerance: false, matchInside: $2}"
  # Unlike the reference, it forgives no typos, and judges the marks of a whole word among fewer matches.
  check_answers "$1" 95
  measure rounds_with_degraded_and_redis
  say "$subject: freezing Redis"
  kill -STOP "$(pid_of redis)"
  rounds_with_degraded cold
  record_row "cold.txt, Redis frozen"
  stop server aggregator redis
}

rounds_with_redis() {
  run_rounds "$1"
  note_redis
}

rounds_with_degraded_and_redis() {
  rounds_with_degraded "$1"
  note_redis
}

rounds_with_degraded() {
  local before after
  before=$(count_requests)
  run_rounds "$1"
  after=$(count_requests)
  note degraded "$(jq -n "$before as \$a | $after | 100 * (.degraded - \$a.degraded) / (.all - \$a.all)")"
}

count_requests() {
  http "http://$server_metrics/metrics" | awk '/^autocomplete_requests_total/ {all += $2}
    /^autocomplete_requests_total.*outcome="degraded"/ {degraded += $2}
    END {printf "{all: %.0f, degraded: %.0f}", all, degraded}'
}

note_redis() {
  require_alive redis
  require_alive aggregator
  note redisMemory "$(redis-cli INFO memory | sed -n 's/^used_memory:\([0-9]*\).*/\1/p')"
  note redisKeys "$(redis-cli DBSIZE)"
}

# start_pipeline SETTINGS: builds and serves a version with this spec.index, in jq's syntax.
start_pipeline() {
  build_live_version "$1"
  start_server
  prepare_requests "$read_api"
}

# build_live_version SETTINGS: leaves Redis and an aggregator running.
build_live_version() {
  local started version
  [[ -n $import_seconds ]] || import_corpus
  # A copy, so that no subject finds another's versions.
  sql postgres 'DROP DATABASE IF EXISTS copy WITH (FORCE)' 'CREATE DATABASE copy TEMPLATE imported STRATEGY FILE_COPY'
  start_empty_redis
  start_aggregator "$load_core"
  direct '{"blocklist": {"spec": {"uid": "bench", "generation": 1}, "terms": []}}'

  say "$subject: building"
  started=$EPOCHREALTIME
  as_pod run_weighed build "$BENCH_CORES" "{version: 1,
    recipe: {index: ({maxPhrases: $phrase_count} + $1), catalog: {}, halfLife: \"14d\"},
    trigger: \"\", minPhrasePercent: 0, livePhrases: 0, checks: []}"
  note build "$(seconds_since "$started")"
  note buildPeak $(($(<"$state/peak") * 1024))
  version=$(await 30 built_version) || fail aggregator "the aggregator does not report the version"
  jq -e '.state == "Verified"' <<<"$version" >/dev/null || fail build "the version was refused: $version"
  direct "$(jq -c '{activate: .id}' <<<"$version")"
  # Otherwise Redis would save by itself in the middle of a round.
  redis-cli -e CONFIG SET save '' >/dev/null
}

# run_weighed NAME COMMAND...: leaves its peak memory in $state/peak, in KiB.
run_weighed() { run_to_end "$1" /usr/bin/time --format %M --output "$state/peak" env "${@:2}"; }

# Sets $start_micros.
start_server() {
  local spawned pause=0.002
  as_pod spawn_timed server "$server_core" '{allowedOrigins: []}' --listen "$address" --metrics-listen $server_metrics
  # The polling stays off the server's core.
  taskset -cp "$load_core" $$ >/dev/null
  until_up server is_ready
  start_micros=$(micros_since "$spawned")
  taskset -cp "$BENCH_CORES" $$ >/dev/null
}

spawn_timed() {
  spawned=$EPOCHREALTIME
  spawn "$@"
}

# Without curl, which takes longer to start than a small index does.
is_ready() (
  exec 3<>"/dev/tcp/${address/://}" && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 &&
    read -r -t 30 _ status _ <&3 && [[ $status == 200 ]]
)

import_corpus() {
  local database=imported started
  start_postgres postgres
  sql postgres 'CREATE DATABASE imported'
  start_empty_redis
  start_aggregator "$BENCH_CORES"

  say "importing"
  started=$EPOCHREALTIME
  admin POST import --upload-file "$corpus/phrases.tsv" >"$state/log/import.log" || fail import "the import failed"
  import_seconds=$(seconds_since "$started")
  import_peak=$(memory_of aggregator VmHWM)
  stop aggregator redis
  # Otherwise PostgreSQL would do this in the middle of a round.
  sql imported 'VACUUM ANALYZE'
}

# start_postgres NAME [OPTION...]: an empty one at $postgres_url.
start_postgres() {
  local home=$state/$1
  install -d -m 700 -o nobody "$home"
  run_to_end initdb "${as_nobody[@]}" $postgres_bin/initdb --pgdata "$home" --username bench --auth trust \
    --no-sync --encoding UTF8 --locale C.UTF-8
  spawn "$1" "${as_nobody[@]}" $postgres_bin/postgres -D "$home" -h 127.0.0.1 -p "${postgres_url##*:}" \
    -k "$home" "${@:2}"
  until_up "$1" sql postgres 'SELECT 1'
}

# sql DATABASE STATEMENT...
sql() {
  printf '%s;\n' "${@:2}" | PGOPTIONS=--client-min-messages=warning \
    $postgres_bin/psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 "$postgres_url/$1"
}

start_empty_redis() {
  spawn redis taskset -c "$load_core" redis-server --bind 127.0.0.1 --dir "$(mktemp -d -p "$state")"
  until_up redis redis-cli -e PING
}

# start_aggregator CORES
start_aggregator() {
  as_pod spawn aggregator "$1" '{learning: {}}' --listen "${admin_url#*//}" --metrics-listen $aggregator_metrics
  until_up aggregator http "$admin_url/readyz"
}

# as_pod spawn|run_to_end COMMAND CORES CONFIG [ARGUMENT...]: with the environment that the operator would set.
as_pod() {
  local config
  config=$(jq -cn "$4 + {index: {namespace: \"bench\", name: \"shop\"}}")
  "$1" "$2" AUTOCOMPLETE_CONFIG="$config" POD_NAME="$2" ADMIN_TOKEN=$admin_token \
    POSTGRES_URL="$postgres_url/$database" REDIS_URL=redis://127.0.0.1:6379 \
    taskset -c "$3" "$state/autocomplete" "$2" "${@:5}"
}

direct() {
  http --header "Authorization: Bearer $admin_token" --json "$1" "http://$aggregator_metrics/directive" >&2 ||
    fail aggregator "the aggregator refused $1"
}

built_version() { http "http://$aggregator_metrics/report" | jq -ce '.store.versions[0]'; }
