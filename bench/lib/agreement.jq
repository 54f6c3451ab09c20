# Compares a subject's lists of suggestions with the $reference replies to the same queries. By $mode:
#
#   exact    the share of lists that are identical
#   inside   the share of suggestions that both have, in any order
#   starts   the same, among the reference's suggestions that start with the query

def starts: [[.suggestions, .highlights] | transpose[] | select(.[1][0][0] == 0)[0]];

def compare($got):
  (if $mode == "starts" then starts else .suggestions end) as $expected
  | {query, $expected, $got}
  | if $mode == "exact" then .of = 1 | .shared = (if $got == $expected then 1 else 0 end)
    else
      .shared = ($expected - ($expected - $got) | length)
      # Typed marks lift inside matches over phrase starts, so the reference may then lack starts that are right.
      | .of = (if $mode == "starts" and (.query | explode | any(. > 127)) then [$expected] else [$expected, $got] end
        | map(length) | max)
    end;

if length == ($reference | length) and all(type == "array") then . else error("expected one list for each query") end
| [[$reference, .] | transpose[] | .[1] as $got | .[0] | compare($got)]
| {
    percent: ((1000 * (map(.shared) | add) / ([1, (map(.of) | add)] | max) | floor) / 10),
    worst: (map(select(.shared < .of)) | sort_by(.shared - .of)[:3] | map({query, expected, got}))
  }
