# shellcheck shell=bash
# Events on their way to a commit, from Kafka and over HTTP. The corpus is imported and a version is live, so the
# publisher works too.

broker=$node_ip:9092
bodies=10
body_size=100000

install_searches() {
  install_pod
  install_apt openjdk-17-jre-headless maven kcat
  install_kafka
}
install_products() { install_searches; }

# The last batch waits out its flushInterval, and with fewer events the rate would show little else.
default_searches() { jq -n "[2000000, 5 * $phrase_count, 10000000] | sort[1]"; }

subject_searches() {
  local count=${BENCH_SEARCHES:-$(default_searches)} began half_life worth
  prepare_topic search "$count"
  consume search "$count"
  # Searches fade from the moment that they are made, so both sides are taken back to one moment.
  read -r began half_life worth < <(tail -n 1 "$state/log/fill.log")
  expect_sum "$worth" "count * 2 ^ ((counted_at - $began) / $half_life)" search
  post_singly
  post_in_bulk
  stop aggregator redis kafka
}

subject_products() {
  local count=${BENCH_PRODUCTS:-$(($(default_searches) / 2))}
  prepare_topic product "$count"
  consume product "$count"
  expect_sum "$count" 1 product
  # Each stands behind a name, a brand and a category.
  expect_sum $((3 * count)) products suggestion
  stop aggregator redis kafka
}

# prepare_topic KIND COUNT
prepare_topic() {
  build_live_version '{}'
  stop aggregator
  pin redis "$BENCH_CORES"
  start_broker
  say "$subject: filling the topic"
  run_to_end fill "$state/tool" events "$1" "$corpus/phrases.tsv" "$2" --kafka "$broker"
  sync
}

# The test bed's broker, in this run's network namespace. The subshell keeps the bed's other names out.
start_broker() (
  local enter=(env)
  ip address replace "$node_ip/32" dev lo
  # shellcheck source=/dev/null
  source "$repo/scripts/lib/services.sh"
  rm -rf "$state/kafka"
  start_kafka
  TESTBED_KAFKA=$broker create_topics
)

# consume KIND COUNT: times the aggregator from its start until PostgreSQL has the last offset.
consume() {
  local started=$EPOCHREALTIME seconds
  as_pod spawn aggregator "$BENCH_CORES" "{learning: {}, kafka: {brokers: [\"$broker\"], groupId: \"bench-$started\",
    config: {}, search: {}, product: {}}}" --listen "${admin_url#*//}" --metrics-listen "$aggregator_metrics"
  await_commits "$1" "$2"
  seconds=$(seconds_since "$started")
  expect_sum "$2" next_offset "kafka_offset WHERE topic = '$1-events'"
  figure "$2 from Kafka to commit" "$seconds s, $(per_second "$2" "$seconds")"
  await 600 is_published || fail aggregator "the publisher did not catch up"
  figure "Until all are in Redis" "$(seconds_since "$started") s"
  figure "The aggregator's peak memory" "$(megabytes "$(memory_of aggregator VmHWM)")"
}

# await_commits KIND COUNT: asks the metrics, since starting psql this often would take a share of the cores.
await_commits() {
  local now=0 before=0 moved=$SECONDS said=$SECONDS
  while ((now < $2)); do
    sleep 0.5
    require_alive aggregator
    now=$(committed "$1" 2>/dev/null) || now=$before
    ((now == before)) || before=$now moved=$SECONDS
    ((SECONDS < moved + 120)) || fail aggregator "no more than $now events were committed"
    ((SECONDS < said + 30)) || { say "$subject: $now committed" && said=$SECONDS; }
  done
}

# committed KIND
committed() {
  http "http://$aggregator_metrics/metrics" | sed -n "s/^autocomplete_events_total{kind=\"$1\",outcome=\"accepted\"} //p"
}

is_published() {
  local head
  head=$(redis-cli HGET "$(redis-cli --scan --pattern '*:manifest')" revision)
  [[ $head == "$(value 'SELECT max(revision) FROM autocomplete.change')" ]]
}

# Requests that wait together share a commit, so the rate grows with the connections.
post_singly() {
  local connections
  "$state/tool" events search "$corpus/phrases.tsv" $((bodies * body_size)) >"$state/events"
  for connections in 32 512; do
    run_to_end wrk wrk -t1 -c $connections -d "${BENCH_SECONDS}s" --timeout 10s -s "$bench/lib/post.lua" \
      "$admin_url/api/v1/events/search" -- "$state/events" "$admin_token"
    ! grep -qE 'Non-2xx|Socket errors' "$state/log/wrk.log" || fail wrk "requests failed"
    figure "Over HTTP, one a request, on $connections connections" \
      "$(per_second "$(awk '/^Requests.sec/ {print $2}' "$state/log/wrk.log")" 1)"
  done
}

post_in_bulk() {
  local started body
  split --lines $body_size "$state/events" "$state/body."
  started=$EPOCHREALTIME
  for body in "$state"/body.*; do
    admin POST events/search --data-binary "@$body" >"$state/log/post.log" || fail post "a body was refused"
  done
  figure "Over HTTP, $body_size a request, on one connection" \
    "$(per_second $((bodies * body_size)) "$(seconds_since "$started")")"
  rm "$state"/{events,body.*}
}

# expect_sum WANTED EXPRESSION TABLE
expect_sum() {
  local excess
  excess=$(value "SELECT round((sum($2) - $1)::numeric) FROM autocomplete.$3")
  [[ $excess == 0 ]] || fail aggregator "the sum of $2 in $3 is off by $excess"
}

value() { sql "$database" "COPY ($1) TO STDOUT"; }

# per_second COUNT SECONDS
per_second() { echo "$(jq -nr -L "$bench/lib" "include \"format\"; $1 / ([$2, 0.1] | max) | grouped")/s"; }
