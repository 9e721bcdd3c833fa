//! The few shapes that plots are made of. They use no style sheet, so that any program shows them.

use crate::batch::Manifest;

pub(super) type Point = (f64, f64);

pub(super) const INK: &str = "#1a1a1a";
pub(super) const FONT_SIZE: f64 = 13.0;

/// How a series is drawn. Shapes differ as well as colours, for print in grey.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub colour: &'static str,
    /// A path that starts from the marker's centre.
    shape: &'static str,
    is_hollow: bool,
}

const CIRCLE: &str = "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0z";
const SQUARE: &str = "m-3.1-3.1h6.2v6.2h-6.2z";
const TRIANGLE: &str = "m0-4.4l3.9 6.8h-7.8z";
const DIAMOND: &str = "m0-4.3l4.3 4.3-4.3 4.3-4.3-4.3z";

/// Okabe and Ito's colours for colour-blind readers, with grey for their yellow, which is faint on white.
pub(super) const STYLES: [Style; 8] = [
    Style { colour: "#0072b2", shape: CIRCLE, is_hollow: false },
    Style { colour: "#d55e00", shape: SQUARE, is_hollow: false },
    Style { colour: "#009e73", shape: TRIANGLE, is_hollow: false },
    Style { colour: "#cc79a7", shape: DIAMOND, is_hollow: false },
    Style { colour: "#e69f00", shape: CIRCLE, is_hollow: true },
    Style { colour: "#56b4e9", shape: SQUARE, is_hollow: true },
    Style { colour: "#000000", shape: TRIANGLE, is_hollow: true },
    Style { colour: "#808080", shape: DIAMOND, is_hollow: true },
];

#[derive(Default)]
pub(super) struct Svg(String);

impl Svg {
    pub fn line(&mut self, points: &[Point], colour: &str, width: f64) {
        let points: Vec<String> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.0 += &format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\"/>\n",
            points.join(" ")
        );
    }

    /// A line with a cap across each end. It is either level or upright.
    pub fn error_bar(&mut self, from: Point, to: Point, colour: &str) {
        let (dx, dy) = if from.0 == to.0 { (3.5, 0.0) } else { (0.0, 3.5) };
        let cap = |(x, y): Point| [(x, y), (x - dx, y - dy), (x + dx, y + dy), (x, y)];
        if from != to {
            self.line(&[cap(from), cap(to)].concat(), colour, 1.2);
        }
    }

    pub fn marker(&mut self, (x, y): Point, Style { colour, shape, is_hollow }: Style, tip: &str) {
        let fill = if is_hollow { "#fff" } else { colour };
        self.0 += &format!(
            "<path d=\"M{x:.1} {y:.1}{shape}\" fill=\"{fill}\" stroke=\"{colour}\"><title>{}</title></path>\n",
            escape(tip)
        );
    }

    /// Text whose middle is level with `y`. `anchor` is `start`, `middle` or `end`.
    pub fn text(&mut self, (x, y): Point, anchor: &str, text: &str) {
        self.text_with((x, y + 0.35 * FONT_SIZE), anchor, text, "");
    }

    pub fn text_with(&mut self, (x, y): Point, anchor: &str, text: &str, attributes: &str) {
        self.0 += &format!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\"{attributes}>{}</text>\n",
            escape(text)
        );
    }

    pub fn finish(self, (width, height): Point, description: &str) -> String {
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width:.0} {height:.0}\" role=\"img\" aria-label=\"{}\" fill=\"{INK}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"{FONT_SIZE}\">\n\
             <metadata>shakedown sweep, format {}</metadata>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{}</svg>",
            escape(description),
            Manifest::FORMAT,
            self.0
        )
    }
}

/// About how wide `text` is drawn.
pub(super) fn width_of(text: &str) -> f64 {
    let ems = |c: char| match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | '.' | ',' | ':' | ' ' | '-' | '(' | ')' => 0.33,
        'm' | 'w' | 'M' | 'W' | '@' | '%' | '\u{2e80}'.. => 0.95,
        'A'..='Z' => 0.72,
        _ => 0.57,
    };
    text.chars().map(ems).sum::<f64>() * FONT_SIZE
}

/// `text`, with its middle left out if it is wider than `room`.
pub(super) fn fitted(text: &str, room: f64) -> String {
    if width_of(text) <= room {
        return text.to_owned();
    }
    let characters: Vec<char> = text.chars().collect();
    let half = (characters.len() as f64 * room / width_of(text) / 2.0 - 1.0) as usize;
    characters[..half].iter().chain(&['…']).chain(&characters[characters.len() - half..]).collect()
}

/// `text` as HTML or XML shows it, in an element or an attribute.
pub(super) fn escape(text: &str) -> String {
    let is_forbidden = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    let text = text.replace(is_forbidden, "\u{fffd}").replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
