//! Draws each scenario's median runs as SVG.

use super::{Comparison, LENGTH, SECOND};

const LEFT: usize = 56;
/// One pixel for each second.
const WIDTH: usize = LENGTH / SECOND;
const HEIGHT: usize = 130;
const PANEL: usize = HEIGHT + 56;
const TOP: usize = 84;
const TOP_RATE: f64 = 45_000.0;

const TRAFFIC: &str = "#c9ced6";
const OPERATOR: &str = "#0b63ce";
const HPA: &str = "#d9640a";

pub fn draw(comparisons: &[Comparison]) -> String {
    let (width, height) = (LEFT + WIDTH + 28, TOP + comparisons.len() * PANEL - 20);
    let mut svg = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">"#
        ),
        format!(r#"<rect width="{width}" height="{height}" fill="white"/>"#),
        format!(
            r#"<text x="{LEFT}" y="22" font-size="15" font-weight="bold">Simulation: traffic and the capacity of ready servers, in requests/s</text>"#
        ),
    ];
    for (x, colour, name) in
        [(LEFT, TRAFFIC, "Traffic"), (LEFT + 90, OPERATOR, "Operator"), (LEFT + 195, HPA, "Default HPA")]
    {
        svg.push(format!(
            r#"<path d="M{x} 42h20" stroke="{colour}" stroke-width="5"/><text x="{}" y="46">{name}</text>"#,
            x + 26
        ));
    }
    for (at, comparison) in comparisons.iter().enumerate() {
        svg.push(format!(r#"<g transform="translate({LEFT} {})">"#, TOP + at * PANEL));
        svg.extend(panel(comparison));
        svg.push("</g>".into());
    }
    svg.join("\n") + "\n</svg>\n"
}

fn panel(Comparison { scenario, operator, hpa, .. }: &Comparison) -> Vec<String> {
    let (operator, hpa) = (operator.median(), hpa.median());
    let (name, ours, theirs) = (scenario.name, operator.seconds_under, hpa.seconds_under);
    let mut svg = vec![
        format!(r#"<text y="-8" font-weight="bold">{name}</text>"#),
        format!(
            r#"<text x="{WIDTH}" y="-8" text-anchor="end">under capacity: operator {ours:.1} s, HPA {theirs:.1} s</text>"#
        ),
        format!(r#"<path d="{}V{HEIGHT}H0Z" fill="{TRAFFIC}"/>"#, steps(&scenario.rates)),
    ];
    for thousands in (0..=40).step_by(10) {
        let y = y_of(f64::from(thousands) * 1000.0);
        svg.push(format!(r#"<path d="M0 {y}H{WIDTH}" stroke="black" opacity="0.1"/>"#));
        svg.push(format!(r#"<text x="-6" y="{}" text-anchor="end">{thousands}k</text>"#, y + 4.0));
    }
    for x in (0..=WIDTH).step_by(120) {
        svg.push(format!(r#"<text x="{x}" y="{}" text-anchor="middle">{} min</text>"#, HEIGHT + 16, x / 60));
    }
    // The wider line goes below, so that both show where they agree.
    for (run, colour, width) in [(hpa, HPA, 3.5), (operator, OPERATOR, 1.5)] {
        svg.push(format!(
            r#"<path d="{}" fill="none" stroke="{colour}" stroke-width="{width}"/>"#,
            steps(&run.capacity)
        ));
    }
    svg
}

fn steps(rates: &[f64]) -> String {
    let heights = Vec::from_iter(rates.iter().step_by(SECOND).map(|&rate| y_of(rate)));
    let changes = (1..heights.len()).filter(|&x| heights[x] != heights[x - 1]).map(|x| format!("H{x}V{}", heights[x]));
    format!("M0 {}{}H{WIDTH}", heights[0], String::from_iter(changes))
}

fn y_of(rate: f64) -> f64 {
    (HEIGHT as f64 * (1.0 - rate / TOP_RATE)).round()
}
