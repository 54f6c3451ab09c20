# Prints the rows as a Markdown table, with a dash for what was not measured.

def grouped: round
  | if . < 1000 then tostring else "\(. / 1000 | floor | grouped),\(. % 1000 + 1000 | tostring | .[1:])" end;
def fixed($places): pow(10; $places) as $scale | (. * $scale | round)
  | "\(. / $scale | floor).\(. % $scale + $scale | tostring | .[1:])";
def megabytes: "\(. / 1e6 | grouped) MB";
def cell(format): (values | format) // "–";

. as $rows
| def ratio($other): . as $row
    | first($rows[] | select(.subject == $other and .traffic == $row.traffic) | $row.rate / .rate) // null;
  map({
    "Subject": .subject,
    "Traffic": .traffic,
    "Requests/s": .rate | grouped,
    "Range": "\(.slowest | grouped)–\(.fastest | grouped)",
    "p99": "\(.p99 | fixed(1)) ms",
    "Of ceiling": ratio("ceiling") | cell("\(100 * . | fixed(1))%"),
    "× OpenSearch": ratio("opensearch") | cell(fixed(1)),
    "Non-2xx": .non2xx | grouped,
    "Socket errors": .socketErrors | grouped,
    "Degraded": .degraded | cell("\(fixed(2))%"),
    "Agreement": .agreement | cell("\(fixed(1))%"),
    "Server CPU": "\(.cpu | round)%",
    "Build": .build | cell("\(fixed(1)) s"),
    "Resident": .resident | megabytes,
    "Peak": .peak | megabytes,
    "Redis memory": .redisMemory | cell(megabytes),
    "Redis keys": .redisKeys | cell(grouped)
  })
| (.[0] | keys_unsorted | ., map("---")), (.[] | [.[]])
| "| \(join(" | ")) |"
