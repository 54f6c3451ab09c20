# Prints the rows as a Markdown table, with a dash for what was not measured.

include "format";

def cell(format): (values | format) // "–";

. as $rows
| def ratio($other): . as $row
    | first($rows[] | select(.subject == $other and .traffic == $row.traffic)
      | if .ofCeiling then $row.ofCeiling / .ofCeiling else $row.rate / .rate end) // null;
  map({
    "Subject": .subject,
    "Traffic": .traffic,
    "Requests/s": .rate | grouped,
    "Range": "\(.slowest | grouped)–\(.fastest | grouped)",
    "p99": "\(.p99 | fixed(1)) ms",
    "Of ceiling": .ofCeiling | cell("\(100 * . | fixed(1))%"),
    "× OpenSearch": ratio("opensearch") | cell(fixed(1)),
    "× PostgreSQL": ratio("postgres") | cell(fixed(1)),
    "Non-2xx": .non2xx | grouped,
    "Socket errors": .socketErrors | grouped,
    "Degraded": .degraded | cell("\(fixed(2))%"),
    "Agreement": .agreement | cell("\(fixed(1))%"),
    "Server CPU": "\(.cpu | round)%",
    "Build": .build | cell("\(fixed(1)) s"),
    "Resident": .resident | cell(megabytes),
    "Peak": .peak | cell(megabytes),
    "Redis memory": .redisMemory | cell(megabytes),
    "Redis keys": .redisKeys | cell(grouped)
  })
| (.[0] | keys_unsorted | ., map("---")), (.[] | [.[]])
| "| \(join(" | ")) |"
