//! Round-trip times between regions.

use std::{
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use crate::{
    InputError, Roster, Span,
    table::{self, Marks, Row, Table, plain},
};

const MAX_REGIONS: usize = 2000;
const SHAPE: &str = "expected a header that names the regions, as in `from,eu,us`, and under it a \
    row for each, as in `eu,0,100`";

/// A CSV file of round-trip milliseconds, with a row for each source region and a column for
/// each destination.
#[derive(Clone, Debug)]
pub struct LatencyMatrix {
    regions: Vec<String>,
    round_trips: Vec<Vec<f64>>,
}

impl LatencyMatrix {
    /// Reads the file. Its rows and columns may come in any order, among columns of remarks
    /// and a spreadsheet's averages.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        let text = table::read_text(path)?;
        let table = Table::new(&text).map_err(|error| error.at(path.display()))?;
        let at =
            |row: &Row, error: InputError| error.at(format!("{}:{}", path.display(), row.line));
        let rows = || table.rows().skip_while(|row| row.cell(1).is_empty());
        let mut header = rows().next().ok_or_else(|| InputError::new(SHAPE).at(path.display()))?;
        let headings = BTreeSet::from_iter(header.cells.iter().map(|cell| plain(cell)));
        let body = || rows().skip(1).filter(|row| !is_summary_row(row, &headings));
        if lacks_corner(&header, body()) {
            header.cells.insert(0, String::new());
        }
        let (names, columns) = lay_out(&header, body()).map_err(|error| at(&header, error))?;
        let regions: Vec<String> = columns.values().map(|&at| header.cell(at).into()).collect();
        let marks = LazyCell::new(|| {
            let cells = |row: Row| columns.values().map(move |&at| figure(row.cell(at)).to_owned());
            Marks::of(table, body().take(regions.len()).flat_map(cells))
        });

        let mut round_trips = vec![Vec::new(); regions.len()];
        for row in body() {
            let (name, key) = (row.cell(names), plain(row.cell(names)));
            let source = columns.keys().position(|region| *region == key);
            let source =
                source.ok_or_else(|| at(&row, InputError::unknown("region", name, &regions)))?;
            if !round_trips[source].is_empty() {
                return Err(at(&row, InputError::new(format!("`{name}` has a row already"))));
            }
            let is_stray = |(column, cell): (usize, &String)| {
                column != names && header.cell(column).is_empty() && !cell.is_empty()
            };
            if row.cells.iter().enumerate().any(is_stray) {
                return Err(at(&row, InputError::new("the row has more cells than the header")));
            }
            for (destination, &column) in columns.values().enumerate() {
                let millis = table::settled(figure(row.cell(column)), &marks)
                    .and_then(|cell| round_trip(&cell, source == destination));
                let millis = millis.map_err(|error| at(&row, error.under(header.cell(column))))?;
                round_trips[source].push(millis);
            }
        }
        match round_trips.iter().position(Vec::is_empty) {
            Some(missing) => {
                Err(at(&header, InputError::new(format!("`{}` has no row", regions[missing]))))
            }
            None => Ok(Self { regions, round_trips }),
        }
    }

    /// The regions' names, in alphabetical order, so that the file's layout makes no difference.
    pub fn regions(&self) -> &[String] {
        &self.regions
    }

    /// Each host's region. A group with a region's name places its hosts there, and the others are
    /// dealt out in turn. It refuses to deal out a group whose name is nearly a region's.
    pub fn place(&self, roster: &Roster) -> Result<Vec<usize>, InputError> {
        let (mut placed, mut others) = (vec![None; roster.names().len()], Vec::new());
        for (group, hosts) in roster.groups().iter().filter(|(name, _)| !name.starts_with('@')) {
            let Ok(region) = self.regions.binary_search_by_key(&plain(group), |name| plain(name))
            else {
                others.push((group, hosts));
                continue;
            };
            for &host in hosts {
                if let Some(other) = placed[host].replace(region).filter(|&other| other != region) {
                    let (host, other) = (roster.names()[host], &self.regions[other]);
                    let why = format!("`{host}` is in two regions, `{other}` and `{group}`");
                    return Err(InputError::new(why));
                }
            }
        }
        others.retain(|(_, hosts)| hosts.iter().any(|&host| placed[host].is_none()));
        for (group, _) in others {
            let alike = self.regions.iter().filter(|region| is_near(group, region));
            if let Some(region) = crate::nearest(group, alike) {
                return Err(InputError::new(format!(
                    "the group `{group}` is not a region; did you mean `{region}`? If not, rename \
                     it, or put its hosts in regions' groups too"
                )));
            }
        }
        let mut turns = (0..self.regions.len()).cycle();
        Ok(placed.into_iter().map(|region| region.or_else(|| turns.next()).unwrap_or(0)).collect())
    }

    /// The round trip as the file gives it, in milliseconds.
    pub fn round_trip(&self, from: usize, to: usize) -> f64 {
        self.round_trips[from][to]
    }

    /// Half the round trip, to the nearest millisecond.
    pub fn one_way(&self, from: usize, to: usize) -> Span {
        Span::from_millis(libm::round(self.round_trip(from, to) / 2.0) as u64)
    }
}

/// Whether one name is a slip for the other, or the first words of it.
fn is_near(group: &str, region: &str) -> bool {
    let (group, region) = (group.to_lowercase(), region.to_lowercase());
    let opens = |whole: &str, part: &str| {
        whole.strip_prefix(part).is_some_and(|rest| !rest.starts_with(char::is_alphabetic))
    };
    opens(&region, &group)
        || opens(&group, &region)
        || strsim::normalized_damerau_levenshtein(&group, &region) > 0.75
}

fn is_summary(name: &str) -> bool {
    table::is_summary(name) || ["min", "max", "minimum", "maximum"].contains(&plain(name).as_str())
}

/// Whether the row's first word names a summary, and is no mere remark beside a region's name.
fn is_summary_row(row: &Row, headings: &BTreeSet<String>) -> bool {
    let mut words = row.cells.iter().filter(|cell| cell.starts_with(char::is_alphabetic));
    words.next().is_some_and(|first| is_summary(first))
        && !words.any(|word| !is_summary(word) && headings.contains(&plain(word)))
}

/// R writes no cell above the rows' names, so its header starts with a region and ends early.
fn lacks_corner(header: &Row, body: impl Iterator<Item = Row>) -> bool {
    let width = |row: &Row| row.cells.iter().rposition(|cell| !cell.is_empty());
    let (mut is_region, mut is_short) = (false, false);
    !header.cell(0).is_empty()
        && body.take(header.cells.len().min(MAX_REGIONS)).any(|row| {
            is_region |= plain(row.cell(0)) == plain(header.cell(0));
            is_short |= width(&row) > width(header);
            is_region && is_short
        })
}

/// The column that names each row's source, and each region's column by its [`plain`] name.
fn lay_out(
    header: &Row,
    body: impl Iterator<Item = Row>,
) -> Result<(usize, BTreeMap<String, usize>), InputError> {
    let headings = header.cells.iter().map(|cell| plain(cell)).enumerate();
    let headings: Vec<_> =
        headings.filter(|(_, name)| !name.is_empty() && !is_summary(name)).collect();
    if headings.len() > MAX_REGIONS + 1 {
        return Err(InputError::new("a matrix is limited to 2,000 regions"));
    }
    let mut body = body.take(headings.len()).peekable();
    let first = body.peek().ok_or_else(|| InputError::new("no rows are under the header"))?;
    let known: BTreeSet<&String> = headings.iter().map(|(_, heading)| heading).collect();
    let names = first.cells.iter().position(|cell| known.contains(&plain(cell))).unwrap_or(0);

    // A column that has neither a number nor a row of its name holds remarks.
    let (mut remarks, mut has_region) = (headings.clone(), false);
    for row in body {
        let source = plain(row.cell(names));
        has_region |= known.contains(&source);
        let is_text = |column| !row.cell(column).starts_with(|c: char| c.is_ascii_digit());
        remarks.retain(|(column, heading)| *heading != source && is_text(*column));
    }
    if !has_region {
        return Err(InputError::new(SHAPE));
    }
    let mut columns = BTreeMap::new();
    for (column, heading) in
        headings.into_iter().filter(|of| of.0 != names && !remarks.contains(of))
    {
        table::check_intact(header.cell(column))?;
        if columns.insert(heading, column).is_some() {
            return Err(InputError::new(format!("`{}` heads two columns", header.cell(column))));
        }
    }
    Ok((names, columns))
}

fn figure(cell: &str) -> &str {
    cell.trim_end_matches("ms").trim_end()
}

fn round_trip(cell: &str, is_within_region: bool) -> Result<f64, InputError> {
    if is_within_region && ["", "-", "–", "—"].contains(&cell) {
        return Ok(0.0);
    }
    match table::number(cell)? {
        millis @ 0.0..=86_400_000.0 => Ok(millis),
        _ => Err(InputError::new("a round trip takes from 0 ms to a day")),
    }
}
