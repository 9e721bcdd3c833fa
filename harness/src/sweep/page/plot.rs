//! Drawing a figure: lines over a numeric key, and otherwise a row of points for each value.

use super::{
    figure::Figure,
    scale::{ValueScale, spread},
    svg::{INK, Point, STYLES, Svg, fitted, width_of},
};
use crate::{report::plural, sweep::Estimate};

const WIDTH: f64 = 520.0;
const MARGIN: f64 = 8.0;
const LINE_HEIGHT: f64 = 19.0;
const GRID: &str = "#e4e4e4";
const ZERO: &str = "#777";

/// The sides and the foot of the area that holds the data.
struct Frame {
    left: f64,
    right: f64,
    bottom: f64,
}

pub(super) fn draw(figure: &Figure) -> String {
    let mut svg = Svg::default();
    let (low, high) = figure.extent;
    let extent = if figure.is_difference { (low.min(0.0), high.max(0.0)) } else { (low, high) };
    let (scale, top) = (ValueScale::covering(extent), heading(&mut svg, figure));
    let (frame, below) = match &figure.positions {
        Some(positions) => lines(&mut svg, figure, positions, &scale, top),
        None => (rows(&mut svg, figure, &scale, top), figure.quantity.clone()),
    };
    let Frame { left, right, bottom } = frame;
    svg.text(((left + right) / 2.0, bottom + 35.0), "middle", &fitted(&below, right - left));
    let (note, small) = (fitted(&figure.note, WIDTH * 1.1), " font-size=\"11\" fill=\"#595959\"");
    svg.text_with((WIDTH - MARGIN, bottom + 58.0), "end", &note, small);
    let mut height = bottom + 65.0;
    if figure.cut_off_cell_count > 0 {
        let cells = plural(figure.cut_off_cell_count as u64, "cell");
        let warning = format!("Runs were cut off in {cells}; see the notes in summary.csv");
        svg.text_with((WIDTH - MARGIN, height + 7.0), "end", &warning, small);
        height += 14.0;
    }
    svg.finish((WIDTH, height), &format!("{}. {}", figure.quantity, figure.note))
}

/// Draws the title and the legend, and gives the height that they take.
fn heading(svg: &mut Svg, figure: &Figure) -> f64 {
    let (room, mut y) = (WIDTH - 2.0 * MARGIN, 12.0);
    if !figure.title.is_empty() {
        let title = fitted(&figure.title, room * 0.92);
        svg.text_with((MARGIN, y + 4.0), "start", &title, " font-weight=\"bold\"");
        y += LINE_HEIGHT;
    }
    if figure.series.len() > 1 {
        let key = fitted(&figure.series_key, room / 2.0) + ":";
        svg.text((MARGIN, y), "start", &key);
        let mut x = MARGIN + width_of(&key) + 10.0;
        for ((name, estimates), style) in figure.series.iter().zip(STYLES) {
            if estimates.iter().all(Option::is_none) {
                continue;
            }
            let label = fitted(name, room - 30.0);
            if x + 26.0 + width_of(&label) > WIDTH - MARGIN {
                (x, y) = (MARGIN, y + LINE_HEIGHT);
            }
            svg.line(&[(x, y), (x + 20.0, y)], style.colour, 1.6);
            svg.marker((x + 10.0, y), style, name);
            svg.text((x + 26.0, y), "start", &label);
            x += 40.0 + width_of(&label);
        }
        y += LINE_HEIGHT;
    }
    y + 2.0
}

/// Also gives the text for under the plot.
fn lines(
    svg: &mut Svg,
    figure: &Figure,
    positions: &[f64],
    scale: &ValueScale,
    top: f64,
) -> (Frame, String) {
    let ticks = scale.ticks();
    let left = 36.0 + ticks.iter().map(|(_, label)| width_of(label)).fold(0.0, f64::max);
    let frame @ Frame { right, bottom, .. } =
        Frame { left, right: WIDTH - MARGIN, bottom: top + 240.0 };
    let y = |value: f64| bottom - scale.fraction(value) * (bottom - top);
    for (value, label) in &ticks {
        let colour = if figure.is_difference && *value == 0.0 { ZERO } else { GRID };
        svg.line(&[(left, y(*value)), (right, y(*value))], colour, 1.0);
        svg.text((left - 7.0, y(*value)), "end", label);
    }
    svg.line(&[(left, top), (left, bottom), (right, bottom)], INK, 1.0);
    let (quantity, upright) = (fitted(&figure.quantity, 260.0), " transform=\"rotate(-90)\"");
    svg.text_with((-(top + bottom) / 2.0, 18.0), "middle", &quantity, upright);

    let (fractions, is_logarithmic) = spread(positions);
    let x = |label: usize| left + 26.0 + fractions[label] * (right - left - 52.0);
    let mut order: Vec<usize> = (0..positions.len()).collect();
    order.sort_by(|a, b| positions[*a].total_cmp(&positions[*b]));
    let mut free_from = 0.0;
    for &label in &order {
        let text = fitted(&figure.labels[label], 68.0);
        if x(label) - width_of(&text) / 2.0 >= free_from {
            svg.line(&[(x(label), bottom), (x(label), bottom + 4.0)], INK, 1.0);
            svg.text((x(label), bottom + 14.0), "middle", &text);
            free_from = x(label) + width_of(&text) / 2.0 + 8.0;
        }
    }
    for (series, (_, estimates)) in figure.series.iter().enumerate() {
        // Series stand a little apart, so that one's bars do not hide another's.
        let place = |label, value| (x(label) + offset(figure, series, 3.0), y(value));
        let point = |label: &usize| estimates[*label].map(|of| place(*label, of.mean));
        let points: Vec<Option<Point>> = order.iter().map(point).collect();
        for stretch in points.split(Option::is_none).filter(|stretch| stretch.len() > 1) {
            let stretch: Vec<Point> = stretch.iter().flatten().copied().collect();
            svg.line(&stretch, STYLES[series].colour, 1.6);
        }
        points_and_bars(svg, figure, series, place);
    }
    (frame, format!("{}{}", figure.key, if is_logarithmic { " (log scale)" } else { "" }))
}

fn rows(svg: &mut Svg, figure: &Figure, scale: &ValueScale, top: f64) -> Frame {
    let labels: Vec<String> = figure.labels.iter().map(|label| fitted(label, 200.0)).collect();
    let left = MARGIN + 8.0 + labels.iter().map(|label| width_of(label)).fold(12.0, f64::max);
    svg.text_with(
        (MARGIN, top + 6.0),
        "start",
        &fitted(&figure.key, WIDTH - 20.0),
        " font-style=\"italic\"",
    );
    let (top, height) = (top + 14.0, 20.0 + 10.0 * figure.series.len() as f64);
    let frame @ Frame { right, bottom, .. } =
        Frame { left, right: WIDTH - 28.0, bottom: top + height * labels.len() as f64 };
    let x = |value: f64| left + 8.0 + scale.fraction(value) * (right - left - 8.0);
    let y = |label: usize| top + height * (label as f64 + 0.5);
    for (index, label) in labels.iter().enumerate() {
        if index % 2 == 0 {
            svg.line(&[(left, y(index)), (right + 8.0, y(index))], "#f6f6f6", height);
        }
        svg.text((left - 8.0, y(index)), "end", label);
    }
    let ticks = scale.ticks();
    let widest = ticks.iter().map(|(_, label)| width_of(label) + 8.0).fold(0.0, f64::max);
    let every = (widest * (ticks.len() - 1) as f64 / (right - left)).ceil() as usize;
    for (index, (value, label)) in ticks.iter().enumerate() {
        let colour = if figure.is_difference && *value == 0.0 { ZERO } else { GRID };
        svg.line(&[(x(*value), top), (x(*value), bottom)], colour, 1.0);
        if index.is_multiple_of(every) {
            svg.line(&[(x(*value), bottom), (x(*value), bottom + 4.0)], INK, 1.0);
            svg.text((x(*value), bottom + 14.0), "middle", label);
        }
    }
    svg.line(&[(left, bottom), (right + 8.0, bottom)], INK, 1.0);
    for series in 0..figure.series.len() {
        let place = |label, value| (x(value), y(label) + offset(figure, series, 10.0));
        points_and_bars(svg, figure, series, place);
    }
    frame
}

/// How far a series stands from the middle one, if neighbours are `gap` apart.
fn offset(figure: &Figure, series: usize, gap: f64) -> f64 {
    (series as f64 - (figure.series.len() - 1) as f64 / 2.0) * gap
}

/// `place` gives the point for a label's number and a value.
fn points_and_bars(
    svg: &mut Svg,
    figure: &Figure,
    series: usize,
    place: impl Fn(usize, f64) -> Point,
) {
    let ((name, estimates), style) = (&figure.series[series], STYLES[series]);
    for (label, estimate) in estimates.iter().enumerate() {
        let Some(estimate @ Estimate { mean, ci95, .. }) = *estimate else { continue };
        if let Some((low, high)) = ci95 {
            svg.error_bar(place(label, low), place(label, high), style.colour);
        }
        let tip = format!("{name} {}: {estimate}", figure.labels[label]);
        svg.marker(place(label, mean), style, tip.trim_start());
    }
}
