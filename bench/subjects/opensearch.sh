# shellcheck shell=bash
# OpenSearch's completion suggester at its best: one shard, one segment, nothing fetched, and no plugins.

opensearch_home=$tools/opensearch/libexec/opensearch

install_opensearch() {
  install_conda opensearch opensearch=3.5
  mkdir -p "$opensearch_home/plugins"
}

subject_opensearch() {
  local home=$state/opensearch left
  configure_opensearch
  start_opensearch "$BENCH_CORES"
  fill_opensearch
  # Again, so that the JVM sizes its threads for one core, and its peak memory leaves out the build.
  stop server
  start_opensearch "$server_core"

  # Without stored_fields=_none_ it reads each suggestion's document, which costs a third of its rate.
  prepare_requests '{size: 0, _source: false, suggest: {s: {prefix: ., completion: {field: "phrase", size: 10}}}}
    | "/phrases/_search?stored_fields=_none_&filter_path=suggest.s.options.text"
      + @uri "&source_content_type=application/json&source=\(tojson)"'
  # It breaks ties in its own way, ignores the marks typed, and merges no spellings.
  check_answers starts 80 '[.suggest.s[0].options[]?.text]'
  for ((left = BENCH_JVM_WARMUP; left > 0; left -= 30)); do warm_up cold $((left < 30 ? left : 30)); done
  measure
  stop server
  rm -rf "$home"
}

opensearch() { http --header 'Content-Type: application/json' --request "$1" "http://$address/$2" "${@:3}"; }

configure_opensearch() {
  mkdir -p "$home/tmp"
  cp -r "$opensearch_home/config" "$home/"
  # These options write into the installation.
  sed -i '/logs\/\|HeapDump/d' "$home/config/jvm.options"
  cat >"$home/config/opensearch.yml" <<YAML
discovery.type: single-node
network.host: ${address%:*}
http.port: ${address#*:}
path.data: $home/data
path.logs: $home/logs
cluster.routing.allocation.disk.threshold_enabled: false
YAML
  chown -R nobody "$home"
}

# start_opensearch CORES
start_opensearch() {
  spawn server OPENSEARCH_JAVA_HOME="$tools/opensearch/lib/jvm" OPENSEARCH_PATH_CONF="$home/config" \
    OPENSEARCH_TMPDIR="$home/tmp" OPENSEARCH_JAVA_OPTS="-Xms$BENCH_JVM_HEAP -Xmx$BENCH_JVM_HEAP -XX:-UsePerfData" \
    taskset -c "$1" "${as_nobody[@]}" "$opensearch_home/bin/opensearch"
  until_up server opensearch GET '_cluster/health?wait_for_status=green&timeout=1s'
}

fill_opensearch() {
  local batch started
  # A weight must fit a signed 32-bit integer.
  jq -Rc 'split("\t") | select(.[0]) | {index: {}},
    {phrase: {input: .[0], weight: [(.[1] // 1 | tonumber | round), 2147483647] | min}}' "$corpus/phrases.tsv" |
    split --lines 40000 --suffix-length 4 - "$home/batch-"

  say "$subject: indexing"
  started=$EPOCHREALTIME
  opensearch PUT phrases --data @- >"$state/log/index.log" <<JSON || fail index "the index was refused"
{"settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1, "translog.durability": "async",
              "analysis.analyzer.folded": {"tokenizer": "keyword", "filter": ["lowercase", "asciifolding"]}},
 "mappings": {"_source": {"enabled": false},
              "properties": {"phrase": {"type": "completion", "analyzer": "folded", "max_input_length": 1000}}}}
JSON
  for batch in "$home"/batch-*; do
    opensearch POST 'phrases/_bulk?filter_path=items.*.error' --data-binary "@$batch" >"$state/log/index.log" || true
    [[ $(<"$state/log/index.log") == '{}' ]] || fail server "phrases were refused: $(head -c 500 "$state/log/index.log")"
  done
  run_to_end merge curl --silent --show-error --fail-with-body --request POST \
    "http://$address/phrases/"{_refresh,_forcemerge?max_num_segments=1,_refresh,_flush}
  note build "$(seconds_since "$started")"
}
