def grouped: round
  | if . < 1000 then tostring else "\(. / 1000 | floor | grouped),\(. % 1000 + 1000 | tostring | .[1:])" end;
def fixed($places): pow(10; $places) as $scale | (. * $scale | round)
  | "\(. / $scale | floor).\(. % $scale + $scale | tostring | .[1:])";
def megabytes: "\(. / 1e6 | grouped) MB";
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
