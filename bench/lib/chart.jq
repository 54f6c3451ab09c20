# Draws the rows' rates as an SVG bar chart. It has a background of its own, so that it reads on a dark page too.

include "format";

def names: {
  ceiling: "axum with a fixed reply", pod: "Pod placement", redis: "Redis placement",
  "redis-starts": "Redis placement, starts only", opensearch: "OpenSearch suggester", postgres: "PostgreSQL prefix query"
};
def colours: {"hot.txt": "#d9640a", "cold.txt": "#0b63ce"};
def left: 196;
def width: 530;
def top: 64;
def pitch: 44;

# A round distance between grid lines, of which this rate needs at most eight.
def step: . as $rate | pow(10; log10 - 1 | floor) as $unit | first((2, 5, 10, 20) * $unit | select(. * 8 >= $rate));
def label_of_tick: if . >= 1000 then "\(. / 1000)k" else tostring end;
def legend($x; $traffic; $meaning): "<path d='M\($x) 42h20' stroke='\(colours[$traffic])' stroke-width='5'/>"
  + "<text x='\($x + 26)' y='46'>\($meaning) (\($traffic))</text>";

map(select(colours[.traffic])) | if . == [] then error("there are no read rates to draw") else . end
| (map(.rate) | max) as $most
| .[0].phrases as $phrases
| (group_by(.subject) | sort_by(.[0].subject != "ceiling", -(map(.rate) | min))) as $subjects
| (top + pitch * ($subjects | length)) as $bottom
| def x: left + width * . / $most | round;
  "<svg xmlns='http://www.w3.org/2000/svg' width='804' height='\($bottom + 30)'"
    + " font-family='sans-serif' font-size='12'>",
  "<rect width='804' height='\($bottom + 30)' fill='white'/>",
  "<text x='16' y='22' font-size='15' font-weight='bold'>Requests/s on one core, \($phrases | grouped) phrases</text>",
  legend(16; "hot.txt"; "Popular phrases"),
  legend(216; "cold.txt"; "Any phrase"),
  (range(0; $most; $most | step)
    | "<path d='M\(x) \(top)V\($bottom)' stroke='black' opacity='0.1'/>",
      "<text x='\(x)' y='\($bottom + 16)' text-anchor='middle'>\(label_of_tick)</text>"),
  ($subjects | keys[] as $place | .[$place] | (top + pitch * $place) as $y
    | "<text x='\(left - 8)' y='\($y + 26)' text-anchor='end'>\(.[0].subject | names[.] // . | @html)</text>",
      (.[] | ($y + if .traffic == "hot.txt" then 14 else 30 end) as $middle
        | "<path d='M\(left) \($middle)H\(.rate | x)' stroke='\(colours[.traffic])' stroke-width='14'/>",
          "<text x='\((.rate | x) + 6)' y='\($middle + 4)'>\(.rate | grouped)</text>")),
  "</svg>"
