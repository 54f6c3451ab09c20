# shellcheck shell=bash
# Latency at a fixed rate, at rest or while the index changes.

steady_rate=30000
batches_per_second=10
# Half of a batch's phrases are new, and half get a new score.
batch_size=100

# measure_steady LABEL: on cold.txt.
measure_steady() {
  # The driver shares its core, and any wait for it would count as the server's. `nice` does not reach across sessions.
  local priority=(chrt --fifo 1)
  "${priority[@]}" true || { say "the driver gets no priority, so its own waits count as latency" && priority=(); }
  drive "${priority[@]}" "$state/tool" steady "$address" "$state/cold.paths" \
    --rate $steady_rate --seconds "$BENCH_STEADY"
  figure "$1, $steady_rate requests/s for $BENCH_STEADY s" "$(driven | jq -r -L "$bench/lib" 'include "format";
    "p50 \(.p50 | fixed(2)) ms, p99 \(.p99 | fixed(2)) ms, p99.9 \(.p999 | fixed(2)) ms, max \(.max | fixed(2)) ms"')"
}

measure_steady_with_changes() {
  # The stream starts first and ends last.
  local batches=$(((BENCH_STEADY + 2) * batches_per_second)) first before started applied
  write_changes $batches
  pin postgres "$load_core"
  first=$(served_phrases)
  spawn changes taskset -c "$load_core" curl --silent --show-error --fail-with-body --fail-early \
    --rate $batches_per_second/s --header "Authorization: Bearer $admin_token" --request POST \
    --upload-file "$state/changes/[1-$batches]" "$admin_url/api/v1/import?source=changes"
  until_up changes serves_at_least $((first + 1))

  before=$(served_phrases) started=$EPOCHREALTIME
  measure_steady "Steady with changes"
  applied=$((2 * ($(served_phrases) - before) * 1000000 / $(micros_since "$started")))
  figure "Changes that the server applied meanwhile" "$applied phrases/s"
  ((2 * applied >= batch_size * batches_per_second)) || fail changes "the changes fell behind"
  await 30 serves_at_least $((first + batches * batch_size / 2)) || fail changes "some changes never reached the server"
  stop changes
  pin postgres "$BENCH_CORES"
}

# write_changes BATCHES: a phrase file for each. The server's count of phrases shows how many of them it has applied.
write_changes() {
  local pairs=$(($1 * batch_size / 2))
  mkdir "$state/changes"
  awk -F '\t' -v pairs=$pairs -v size=$((batch_size / 2)) -v folder="$state/changes" '
    $1 != "" && length($1) < 900 { texts[count++] = $1 }
    count == pairs { exit }
    END {
      for (pair = 0; pair < pairs; pair++) {
        file = folder "/" (int(pair / size) + 1)
        text = texts[pair % count]
        printf "%s\t%d\n%s zq%d\t%d\n", text, pair + 1, text, pair, pair + 1 > file
        if ((pair + 1) % size == 0) close(file)
      }
    }' "$corpus/phrases.tsv"
}

served_phrases() { http "http://$server_metrics/report" | jq .phrases; }

serves_at_least() { (($(served_phrases) >= $1)); }
