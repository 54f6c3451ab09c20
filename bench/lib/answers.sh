# shellcheck shell=bash
# What a subject is asked, and whether it answers as `autocomplete serve` does.

# A jq filter from a query to the path that asks the read API for it.
read_api='@uri "/api/v1/autocomplete?q=\(.)"'
sample_per_file=500

# prepare_requests FILTER: the check and the load both send the paths that this jq filter makes of the queries.
prepare_requests() {
  local traffic
  for traffic in "${traffics[@]}"; do ln -sf "$(paths_of "$1" "$corpus/$traffic.txt")" "$state/$traffic.paths"; done
  jq -Rr "$1" "$state/sample" >"$state/sample.paths"
}

# paths_of FILTER QUERY_FILE: prints the name of a file of paths, which is made only once because jq takes seconds.
paths_of() {
  local paths
  paths=$state/paths-$(md5sum <<<"$*" | cut -c -32)
  [[ -f $paths ]] || jq -Rr "$1" "$2" >"$paths" || die "cannot read $2"
  echo "$paths"
}

# ask_sample FILE: writes the server's replies, one a line.
ask_sample() {
  sed "s|.*|url = \"http://$address&\"|" "$state/sample.paths" |
    http --fail-early --max-time 30 --write-out '\n' --config - >"$1" ||
    fail server "a request failed: $(tail -n 1 "$1")"
}

record_reference() {
  local traffic
  say "recording the right answers to a sample"
  for traffic in "${traffics[@]}"; do
    awk -v step=$(($(wc -l <"$corpus/$traffic.txt") / sample_per_file + 1)) 'NR % step == 0' "$corpus/$traffic.txt"
  done >"$state/sample"
  jq -Rr "$read_api + \"&highlight=true\"" "$state/sample" >"$state/sample.paths"
  spawn server "$state/autocomplete" serve "$corpus/phrases.tsv" --listen "$address"
  until_up server http "http://$address/readyz"
  ask_sample "$state/reference"
  stop server
  jq -es 'any(.suggestions[0])' "$state/reference" >/dev/null || die "the traffic finds nothing in phrases.tsv"
}

# check_answers exact|inside|starts PERCENT [FILTER]: agreement.jq explains the modes. The jq filter takes the list of
# suggestions from a reply.
check_answers() {
  ask_sample "$state/replies"
  judge_replies "$@"
}

# The same, for replies to the sample that are already in $state/replies.
judge_replies() {
  local verdict percent
  verdict=$(jq -c "${3:-.suggestions}" "$state/replies" |
    jq -s --arg mode "$1" --slurpfile reference "$state/reference" -f "$bench/lib/agreement.jq") ||
    die "$subject: its replies are not lists of suggestions: $(head -n 1 "$state/replies")"
  percent=$(jq .percent <<<"$verdict")
  if ! jq -e ".percent >= $2" <<<"$verdict" >/dev/null; then
    jq -c '.worst[]' <<<"$verdict" >&2
    die "$subject: wrong answers, such as those above: $percent% agree with autocomplete serve, and $2% must"
  fi
  say "$subject: $percent% of its answers agree"
  note agreement "$percent"
}
