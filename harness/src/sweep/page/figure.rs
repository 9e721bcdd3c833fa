//! Which key goes along a plot, which makes its series, and what each plot shows.

use crate::sim::CUT_OFF_NOTE;
use shakedown_faults::{Offset, Size, Span};

use super::svg::STYLES;
use crate::sweep::{
    Estimate, Results,
    grid::{Axis, Grid},
    plan::Plan,
};

/// The most plots of one quantity.
const MAX_PANELS: usize = 12;
/// The most values along a line, and in a plot that lists them.
const MAX_POINTS: usize = 200;
const MAX_ROWS: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quantity {
    Mean,
    Difference,
}

/// What one plot shows.
pub(super) struct Figure {
    /// The values of the keys that are fixed in it.
    pub title: String,
    pub quantity: String,
    pub is_difference: bool,
    pub key: String,
    pub labels: Vec<String>,
    /// The number that each label stands for, if all do.
    pub positions: Option<Vec<f64>>,
    pub series_key: String,
    /// Each series' name, and its estimate at each label.
    pub series: Vec<(String, Vec<Option<Estimate>>)>,
    /// The least and greatest value in this plot and its sibling panels, which share a scale.
    pub extent: (f64, f64),
    pub note: String,
    /// How many of the plotted cells have runs that were cut off.
    pub cut_off_cell_count: usize,
}

/// The part that each varied key plays, by its number.
pub(super) struct Layout {
    along: Option<usize>,
    labels: Vec<String>,
    positions: Option<Vec<f64>>,
    series: Option<usize>,
    /// Each plot's values for the remaining keys.
    panels: Vec<Vec<(usize, usize)>>,
    is_partial: bool,
}

impl Layout {
    pub fn new(grid: &Grid) -> Self {
        let size = |axis: &usize| grid.axes[*axis].values.len();
        let mut free: Vec<usize> = (0..grid.axes.len()).filter(|axis| size(axis) > 1).collect();
        // Of equals the last goes along, which leaves the default baseline's key for the series.
        let along = (free.iter().copied())
            .max_by_key(|axis| (positions(&grid.axes[*axis]).is_some(), size(axis)));
        free.retain(|axis| Some(*axis) != along);
        let series = free.iter().copied().find(|axis| size(axis) <= STYLES.len());
        free.retain(|axis| Some(*axis) != series);

        let mut panels = vec![Vec::new()];
        for axis in free {
            let with_each = |panel: &Vec<_>| {
                (0..size(&axis))
                    .map(|index| [&panel[..], &[(axis, index)]].concat())
                    .collect::<Vec<_>>()
            };
            panels = panels.iter().flat_map(with_each).collect();
        }
        let mut positions = along.and_then(|axis| positions(&grid.axes[axis]));
        let mut labels = along.map_or(vec!["all runs".into()], |axis| grid.axes[axis].captions());
        let most = if positions.is_some() { MAX_POINTS } else { MAX_ROWS };
        let is_partial = panels.len() > MAX_PANELS || labels.len() > most;
        panels.truncate(MAX_PANELS);
        labels.truncate(most);
        positions.iter_mut().for_each(|positions| positions.truncate(most));
        Self { along, labels, positions, series, panels, is_partial }
    }

    pub fn panels(&self) -> usize {
        self.panels.len()
    }

    /// Whether some cells are in no plot.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The plots of `metric` that have anything to show, each with its panel's number.
    pub fn figures(
        &self,
        plan: &Plan,
        results: &Results,
        metric: &str,
    ) -> Vec<(usize, Quantity, Figure)> {
        let grid = plan.grid();
        let key =
            |axis: Option<usize>| axis.map_or(String::new(), |axis| grid.axes[axis].key.clone());
        let names = self.series.map_or(vec![String::new()], |axis| grid.axes[axis].captions());
        let mut figures = Vec::new();
        for quantity in [Quantity::Mean, Quantity::Difference] {
            let estimate = |cell: usize| {
                let summary = results.cells[cell].metrics.get(metric)?;
                if quantity == Quantity::Mean { Some(summary.estimate) } else { summary.difference }
            };
            let Some(extent) = extent((0..grid.cells()).filter_map(estimate)) else { continue };
            for (panel, fixed) in self.panels.iter().enumerate() {
                let cell = |series: usize, label: usize| {
                    let mut place = vec![0; grid.axes.len()];
                    let free = [self.series.zip(Some(series)), self.along.zip(Some(label))];
                    let choices = fixed.iter().chain(free.iter().flatten());
                    choices.for_each(|&(axis, index)| place[axis] = index);
                    grid.cell_at(&place)
                };
                let line = |series| (0..self.labels.len()).map(move |label| cell(series, label));
                let series: Vec<(String, Vec<_>)> = (names.iter().enumerate())
                    .map(|(series, name)| (name.clone(), line(series).map(estimate).collect()))
                    .collect();
                let sizes = series.iter().flat_map(|(_, line)| line).flatten().map(|of| of.n);
                let Some(note) = note(sizes, quantity, plan) else { continue };
                let is_cut_off = |&cell: &usize| {
                    results.cells[cell].notes.iter().any(|note| note.contains(CUT_OFF_NOTE))
                };
                let figure = Figure {
                    cut_off_cell_count: (0..names.len()).flat_map(line).filter(is_cut_off).count(),
                    title: title(grid, fixed),
                    quantity: match quantity {
                        Quantity::Mean => metric.to_owned(),
                        Quantity::Difference => format!("Δ {metric}"),
                    },
                    is_difference: quantity == Quantity::Difference,
                    key: key(self.along),
                    labels: self.labels.clone(),
                    positions: self.positions.clone(),
                    series_key: key(self.series),
                    series,
                    extent,
                    note,
                };
                figures.push((panel, quantity, figure));
            }
        }
        figures.sort_by_key(|(panel, ..)| *panel);
        figures
    }
}

fn title(grid: &Grid, fixed: &[(usize, usize)]) -> String {
    let setting = |&(axis, index): &(usize, usize)| {
        format!("{}={}", grid.axes[axis].key, grid.axes[axis].captions()[index])
    };
    fixed.iter().map(setting).collect::<Vec<_>>().join(", ")
}

fn extent(estimates: impl Iterator<Item = Estimate>) -> Option<(f64, f64)> {
    let ends = estimates.map(|of| of.ci95.unwrap_or((of.mean, of.mean)));
    let extent = ends.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)));
    extent.filter(|(low, high)| (high - low).is_finite())
}

/// What the points and bars are, so that a plot can stand alone.
fn note(
    sizes: impl Iterator<Item = usize> + Clone,
    quantity: Quantity,
    plan: &Plan,
) -> Option<String> {
    let sample = match (sizes.clone().min()?, sizes.max()?) {
        (1, 1) => "1 seed".into(),
        (least, most) if least == most => format!("95% CI, {most} seeds"),
        (least, most) => format!("95% CI, {least} to {most} seeds"),
    };
    Some(match quantity {
        Quantity::Mean => format!("Mean; {sample}"),
        Quantity::Difference => {
            format!("Paired difference from {}; {sample}", title(plan.grid(), &plan.notes.baseline))
        }
    })
}

/// The values as numbers, if all are numbers, all are times or all are sizes, and no two are equal.
fn positions(axis: &Axis) -> Option<Vec<f64>> {
    let readers: [fn(&str) -> Option<f64>; 4] = [
        |label| label.parse().ok().filter(|number: &f64| number.abs() < 1e100),
        |label| label.parse().ok().map(Span::seconds),
        |label| label.parse().ok().map(|Offset(millis)| millis as f64),
        |label| label.parse().ok().map(|Size(bytes)| bytes as f64),
    ];
    let labels = axis.labels();
    let positions: Vec<f64> =
        readers.iter().find_map(|read| labels.iter().map(|label| read(label)).collect())?;
    let mut sorted = positions.clone();
    sorted.sort_by(f64::total_cmp);
    sorted.is_sorted_by(|a, b| a < b).then_some(positions)
}
