# shellcheck shell=bash
# Makes whatever the given corpus lacks.

is_filled() { [[ -f $1 && -s $1 ]]; }

phrase_file() { if [[ -d $corpus ]]; then echo "$corpus/phrases.tsv"; else echo "$corpus"; fi; }

check_corpus() {
  [[ -z $corpus || -e $corpus ]] || die "no such corpus or subject: $corpus; the subjects are: ${all_subjects[*]}"
  [[ -z $corpus ]] || is_filled "$(phrase_file)" || die "missing or empty: $(phrase_file)"
  [[ $BENCH_KIND =~ ^(keywords|products)$ ]] || die "BENCH_KIND must be keywords or products"
}

# Leaves $corpus at a folder that has all three files, and sets $phrase_count. It never writes into the user's folder.
complete_corpus() {
  if [[ -z $corpus ]]; then
    say "making $BENCH_PHRASES phrases and their traffic"
    make_corpus --size "$BENCH_PHRASES" --kind "$BENCH_KIND"
  elif ! is_filled "$corpus/hot.txt" || ! is_filled "$corpus/cold.txt"; then
    say "making traffic for $(phrase_file)"
    make_corpus --copy "$(phrase_file)"
  fi
  phrase_count=$(grep -c '' "$corpus/phrases.tsv")
}

make_corpus() {
  corpus=$state/corpus
  run_to_end corpus "$state/tool" corpus "$corpus" --seed "$BENCH_SEED" "$@"
}
