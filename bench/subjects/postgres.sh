# shellcheck shell=bash
# An indexed LIKE 'prefix%' at its best: all in memory, index-only scans, and pipelined queries with no HTTP in front.

# The range that LIKE becomes, written out because it is quicker to plan.
peer_statement="SELECT text FROM phrase WHERE folded >= \$1 AND folded < \$1 || chr(1114111)
  ORDER BY score DESC LIMIT 10"

install_postgres() { install_apt postgresql-15; }

subject_postgres() {
  local postgres_url=postgres://bench@$address send_load=send_statements
  # Room for the table and two indexes, which each hold about twice the file and a header for each row.
  local buffers=$((128 + (7 * $(stat -Lc %s "$corpus/phrases.tsv") + 150 * phrase_count) / 1000000))
  # Only a plan that is made for its prefix can choose between the indexes. Fewer statistics make it choose badly,
  # and more make it slow.
  start_postgres server --shared_buffers=${buffers}MB --plan_cache_mode=force_custom_plan \
    --random_page_cost=1 --max_parallel_workers_per_gather=0 --jit=off --default_statistics_target=1000 \
    --autovacuum=off --maintenance_work_mem=1GB
  fill_postgres
  pin server "$server_core"

  "$state/tool" postgres "$postgres_url/postgres" ask "$peer_statement" "$state/sample" >"$state/replies" ||
    fail server "a query failed"
  # It breaks ties in its own way, ignores the marks typed, and merges no spellings.
  judge_replies starts 80
  measure rounds_without_memory
  stop server
  rm -rf "$state/server"
}

fill_postgres() {
  local started=$EPOCHREALTIME
  say "$subject: indexing"
  sql postgres 'CREATE UNLOGGED TABLE phrase (folded text COLLATE "C", text text, score float8)'
  run_to_end fill "$state/tool" postgres "$postgres_url/postgres" fill "$corpus/phrases.tsv"
  # A rare prefix reads all its matches from the first index. A common one finds ten early in the second.
  sql postgres 'CREATE INDEX by_prefix ON phrase (folded) INCLUDE (score, text) WITH (fillfactor = 100)' \
    'CREATE INDEX by_score ON phrase (score DESC) INCLUDE (folded, text) WITH (fillfactor = 100)' \
    'VACUUM (FREEZE, ANALYZE) phrase'
  note build "$(seconds_since "$started")"
  sql postgres 'CREATE EXTENSION pg_prewarm' "SELECT pg_prewarm('by_prefix'), pg_prewarm('by_score')" >/dev/null
}

# send_statements TRAFFIC SECONDS LINES_TO_SKIP
send_statements() {
  local pause=0.02
  drive "$state/tool" postgres "$postgres_url/postgres" load "$peer_statement" "$corpus/$1.txt" "$2" "$3"
  # A backend's processor time counts only once it has ended.
  until_up server has_only_its_own_processes
}

# With autovacuum off, those are the checkpointer, two writers and the replication launcher.
has_only_its_own_processes() { (($(pgrep --count --parent "$(pid_of server)") <= 4)); }

# The first process's memory says nothing of the others'.
rounds_without_memory() {
  run_rounds "$1"
  note resident null
  note peak null
}
