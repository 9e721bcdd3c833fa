//! `report.html`, and each of its plots as a file.

mod figure;
mod plot;
mod scale;
mod svg;

use std::{collections::BTreeSet, path::Path};

use shakedown_faults::InputError;

use self::{
    figure::{Layout, Quantity},
    svg::escape,
};
use super::{Cell, Results, Summary, plan::Plan, statistics::rounded};
use crate::{
    Shard,
    batch::{Folder, Manifest},
    output::WholeFile,
};

const PLOTS: &str = "plots";
/// The most cells in a table or a list. The CSV files have them all.
const MAX_LISTED: usize = 200;

pub(super) fn write(
    path: &Path,
    folder: &Folder,
    plan: &Plan,
    results: &Results,
) -> Result<(), InputError> {
    folder.remove_drafts(PLOTS)?;
    let layout = Layout::new(plan.grid());
    let (mut contents, mut sections, mut constants) = (String::new(), String::new(), String::new());
    let mut stems = BTreeSet::new();
    for metric in &plan.experiment.metrics {
        let stem = file_stem(metric, &mut stems);
        let mut section = format!("<section id=\"{stem}\">\n<h2>{}</h2>\n", escape(metric));
        section += "<div class=\"plots\">\n";
        for (panel, quantity, figure) in layout.figures(plan, results, metric) {
            let suffix = if quantity == Quantity::Mean { "mean" } else { "difference" };
            let number =
                if layout.panels() > 1 { format!("-{}", panel + 1) } else { String::new() };
            let (name, svg) = (format!("{stem}-{suffix}{number}.svg"), plot::draw(&figure));
            WholeFile::write(&folder.path.join(PLOTS).join(&name), |file| writeln!(file, "{svg}"))?;
            section += &format!("<figure>{svg}<figcaption>{PLOTS}/{name}</figcaption></figure>\n");
        }
        section += &format!("</div>\n{}</section>\n", table(plan, results, metric));
        match constant_value(results, metric) {
            Some(value) => {
                let summary = format!("<summary>{} = {}</summary>", escape(metric), rounded(value));
                constants += &format!("<details>{summary}\n{section}</details>\n");
            }
            None => {
                contents += &format!("<a href=\"#{stem}\">{}</a> ", escape(metric));
                sections += &section;
            }
        }
    }
    if !constants.is_empty() {
        sections += &format!("<h2>The same in every run</h2>\n{constants}");
    }
    let title = format!("Sweep of {}", escape(&plan.notes.scenario_name));
    let page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta name=\"generator\" content=\"shakedown sweep, format {}\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{}</style>\n<h1>{title}</h1>\n{}{}<nav>{contents}</nav>\n{sections}{}</html>\n",
        Manifest::FORMAT,
        include_str!("report.css"),
        introduction(plan, results),
        warnings(&folder.manifest, &layout, results) + &list_notes(results),
        provenance(plan, &folder.manifest),
    );
    WholeFile::write(path, |file| file.write_all(page.as_bytes()))
}

/// A name for `metric` that any file system takes, and that is not yet `taken`.
fn file_stem(metric: &str, taken: &mut BTreeSet<String>) -> String {
    let portable = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let mut stem: String = metric.chars().take(80).map(portable).collect();
    while !taken.insert(stem.clone()) {
        stem += &format!("_{}", taken.len());
    }
    stem
}

fn constant_value(results: &Results, metric: &str) -> Option<f64> {
    let summaries = results.cells.iter().filter_map(|cell| cell.metrics.get(metric));
    let mut ends = summaries.flat_map(|of| [of.percentiles.min, of.percentiles.max]);
    ends.next().filter(|&first| results.runs > 1 && ends.all(|end| end == first))
}

fn introduction(plan: &Plan, results: &Results) -> String {
    let claim = plan.experiment.scenario["claim"].as_str();
    let claim = claim.map(|claim| format!("<p class=\"claim\">{}</p>\n", escape(claim)));
    let mut facts = vec![
        ("Runs".into(), format!("{}, of which {} failed", results.runs, results.failed)),
        ("Seeds per cell".into(), plan.experiment.seeds.to_string()),
    ];
    facts.extend(plan.grid().axes.iter().map(|axis| (axis.key.clone(), axis.labels().join(", "))));
    let mut bars = "Student’s 95% confidence interval for the mean over seeds.".to_owned();
    if !plan.notes.baseline.is_empty() {
        facts.push(("Baseline".into(), plan.baseline()));
        bars += " Differences from the baseline are paired by seed.";
    }
    facts.push(("Bars and ±".into(), bars));
    format!("{}{}", claim.unwrap_or_default(), definitions(facts))
}

fn definitions(facts: Vec<(String, String)>) -> String {
    let item = |(term, text): &(String, String)| {
        format!("<dt>{}</dt><dd>{}</dd>\n", escape(term), escape(text))
    };
    format!("<dl>\n{}</dl>\n", facts.iter().map(item).collect::<String>())
}

fn warnings(manifest: &Manifest, layout: &Layout, results: &Results) -> String {
    let mut warnings = Vec::new();
    if manifest.shard != Shard::WHOLE {
        let shard = manifest.shard;
        warnings.push(format!("This is only shard {shard}. Merge the shards for the results."));
    }
    if results.failed > 0 {
        let failed = results.failed;
        warnings
            .push(format!("Failed runs: {failed}. The statistics include them; see failures.csv."));
    }
    if results.unknown > 0 {
        warnings.push(format!("Runs whose verdict is unknown: {}.", results.unknown));
    }
    warnings.extend(results.describe_idle_faults().take(MAX_LISTED).map(|line| line + "."));
    if layout.is_partial() || results.cells.len() > MAX_LISTED {
        warnings.push("The grid is too large to show in full here; see summary.csv.".into());
    }
    warnings.iter().map(|text| format!("<p class=\"warning\">{}</p>\n", escape(text))).collect()
}

fn list_notes(Results { notes, .. }: &Results) -> String {
    if notes.is_empty() {
        return String::new();
    }
    let omitted = notes.len().checked_sub(MAX_LISTED).filter(|&count| count > 0);
    let omitted = omitted.map(|count| format!("and {count} more in summary.csv"));
    let items = notes.iter().take(MAX_LISTED).chain(&omitted);
    let items: String = items.map(|note| format!("<li>{}</li>\n", escape(note))).collect();
    format!("<h2>Notes from the runs</h2>\n<ul class=\"warning\">\n{items}</ul>\n")
}

fn table(plan: &Plan, results: &Results, metric: &str) -> String {
    let has_baseline = !plan.notes.baseline.is_empty();
    let keys = plan.grid().axes.iter().map(|axis| axis.key.clone());
    let mut headings = vec!["n", "failed", "mean", "p5", "median", "p95"];
    headings.extend(has_baseline.then_some("difference"));
    let line = |tag: &str, keys: Vec<String>, figures: Vec<String>| {
        let cell = |text: &String, class: &str| format!("<{tag}{class}>{}</{tag}>", escape(text));
        let keys = keys.iter().map(|key| cell(key, " class=\"key\""));
        let cells: String = keys.chain(figures.iter().map(|figure| cell(figure, ""))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    let row = |(number, cell): (usize, &Cell)| {
        let Summary { estimate, percentiles, difference } = cell.metrics.get(metric)?;
        let mut figures =
            vec![estimate.n.to_string(), cell.failed.to_string(), estimate.to_string()];
        figures.extend([percentiles.p5, percentiles.p50, percentiles.p95].map(rounded));
        figures.extend(plan.grid().baseline_of(number, &plan.notes.baseline).map(|baseline| {
            let text = difference.map_or("–".into(), |difference| difference.to_string());
            if baseline == number { "baseline".into() } else { text }
        }));
        Some(line("td", plan.grid().labels(number), figures))
    };
    let rows: String = results.cells.iter().enumerate().filter_map(row).take(MAX_LISTED).collect();
    if rows.is_empty() {
        return "<p>No run has a value.</p>\n".into();
    }
    let head = line("th", keys.collect(), headings.into_iter().map(str::to_owned).collect());
    let open = if results.cells.len() <= 12 { " open" } else { "" };
    format!(
        "<details{open}><summary>Table</summary><table>\n<thead>{head}</thead>\n{rows}</table></details>\n"
    )
}

fn provenance(plan: &Plan, manifest: &Manifest) -> String {
    let inputs = plan.experiment.inputs.iter();
    let inputs = inputs.map(|(file, digest)| (file.clone(), format!("SHA-256 {digest}")));
    format!(
        "<h2>To reproduce</h2>\n<p>With shakedown {}:</p>\n<pre>{}</pre>\n<p>{} is:</p>\n<pre>{}</pre>\n{}",
        escape(&manifest.version),
        escape(&plan.command()),
        escape(&plan.notes.scenario_name),
        escape(plan.notes.scenario_text.replace("\r\n", "\n").trim_end()),
        definitions(inputs.collect()),
    )
}
