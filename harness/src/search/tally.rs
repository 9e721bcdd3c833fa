//! What happened how often in a search.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use shakedown_faults::{Fault, Mode, backend::Bounds};

use crate::{
    Report,
    report::{NoteCounts, plural},
};

/// A declared fault cannot act if it was drawn in this many runs and acted in none.
const MIN_IDLE_DRAWS: u64 = 10;
/// The same for a torn write, which acts only if a crash falls between a write and its sync.
const MIN_IDLE_TORN_DRAWS: u64 = 300;
/// A declared fault also cannot act if none of this many runs drew it.
const MIN_RUNS_WITHOUT_DRAW: u64 = 300;

/// Counts of runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// All of them.
    pub runs: u64,
    /// Those in which a checker ran out of budget or memory.
    pub unknown: u64,
    /// Each property that was not evaluated in some run, with one of the reasons.
    #[serde(default)]
    pub undecided: BTreeMap<String, String>,
    /// Those in which each property was evaluated.
    #[serde(default)]
    pub evaluated: BTreeMap<String, u64>,
    /// The seeds of runs that were given up, and so count nowhere else.
    pub unfinished: Vec<u64>,
    /// Those in which each property was the first to fail.
    pub failed: BTreeMap<String, u64>,
    /// Those that reached each `sometimes` property.
    pub sometimes: BTreeMap<String, u64>,
    /// Those in which each scripted fault acted, of the faults that are not optional.
    pub scripted: BTreeMap<String, u64>,
    /// Those in which each other fault, or each kind of random fault, acted.
    pub acted: BTreeMap<String, u64>,
    /// For each pattern of `tolerates` or `chaos.kinds`.
    #[serde(default)]
    declared: BTreeMap<String, PatternCounts>,
    #[serde(default)]
    pub(super) note_counts: NoteCounts,
}

/// Counts of runs for one pattern of random faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct PatternCounts {
    drawn: u64,
    acted: u64,
    /// Those whose bounds had room for the pattern.
    drawable: u64,
    is_torn_write: bool,
}

impl Tally {
    /// Counts a run. Its faults from the index `first_drawn` on start with `drawn_faults`, which
    /// were drawn within `bounds`.
    pub(super) fn count(
        &mut self,
        report: &Report,
        first_drawn: usize,
        drawn_faults: &[Fault],
        bounds: &Bounds,
    ) {
        let drawn = first_drawn..first_drawn + drawn_faults.len();
        self.runs += 1;
        self.unknown += u64::from(!report.over_budget.is_empty());
        // A run that fails stops before its end, where most properties are evaluated.
        let is_evaluated = |name: &String| match report.failure() {
            Some(failure) => failure.property == *name,
            None => !report.undecided.contains_key(name),
        };
        let properties = report.properties.iter();
        add(&mut self.evaluated, properties.map(|name| (name.clone(), is_evaluated(name).into())));
        self.note_counts.add_run(report.list_caveats());
        for (pattern, instances) in bounds.match_patterns(drawn_faults) {
            let effects = |&index: &usize| report.faults[first_drawn + index].effects;
            let counts = PatternCounts {
                drawn: instances.iter().flatten().next().is_some().into(),
                acted: instances.iter().flatten().any(|index| effects(index) > 0).into(),
                drawable: instances.is_some().into(),
                is_torn_write: pattern.mode == Some(Mode::Torn),
            };
            self.add_pattern(pattern.to_string(), counts);
        }
        self.note_undecided(report.undecided.clone());
        add(&mut self.failed, report.failure().map(|failure| (failure.property.clone(), 1)));
        add(
            &mut self.sometimes,
            report.sometimes.iter().map(|(name, &seen)| (name.clone(), seen.into())),
        );
        let (mut scripted, mut others) = (BTreeMap::new(), BTreeMap::new());
        for (index, fault) in report.faults.iter().enumerate() {
            let (acted, name) = match drawn.contains(&index) {
                true => (&mut others, format!("random {}", fault.kind)),
                false if fault.fault.may_be_idle() => (&mut others, fault.fault.to_string()),
                false => (&mut scripted, fault.fault.to_string()),
            };
            *acted.entry(name).or_insert(0) |= u64::from(fault.effects > 0);
        }
        add(&mut self.scripted, scripted);
        add(&mut self.acted, others);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.runs += other.runs;
        self.unknown += other.unknown;
        self.note_undecided(other.undecided);
        self.unfinished.extend(other.unfinished);
        add(&mut self.failed, other.failed);
        add(&mut self.sometimes, other.sometimes);
        add(&mut self.scripted, other.scripted);
        add(&mut self.acted, other.acted);
        add(&mut self.evaluated, other.evaluated);
        self.note_counts.merge(other.note_counts);
        other.declared.into_iter().for_each(|(name, counts)| self.add_pattern(name, counts));
    }

    fn add_pattern(&mut self, name: String, counts: PatternCounts) {
        let total = self.declared.entry(name).or_default();
        total.drawn += counts.drawn;
        total.acted += counts.acted;
        total.drawable += counts.drawable;
        total.is_torn_write = counts.is_torn_write;
    }

    /// Returns each reason why these runs, though none failed, do not show that the system passes.
    pub(super) fn list_untested(&self) -> Vec<String> {
        let mut reasons: Vec<String> = never(&self.evaluated)
            .map(|property| format!("no run evaluated `{property}`"))
            .collect();
        if self.runs == 0 {
            reasons.push("no run was made".into());
        } else if self.scripted.values().chain(self.acted.values()).all(|&runs| runs == 0) {
            reasons.push("no fault acted in any run".into());
        }
        for (pattern, counts) in self.declared.iter().filter(|(_, counts)| counts.acted == 0) {
            let min_draws = if counts.is_torn_write { MIN_IDLE_TORN_DRAWS } else { MIN_IDLE_DRAWS };
            let evidence = match counts.drawn {
                _ if counts.drawable == 0 => "it has no host, or does not fit in the storm".into(),
                0 if self.runs >= MIN_RUNS_WITHOUT_DRAW => "no run drew it".into(),
                runs if runs >= min_draws => {
                    format!("it was drawn in {} and had no effect", plural(runs, "run"))
                }
                _ => continue,
            };
            reasons.push(format!(
                "the declared fault `{pattern}` cannot act: {evidence}; correct it, or remove it \
                 from `tolerates` or `chaos.kinds`"
            ));
        }
        reasons
    }

    /// Keeps the least reason, which is the same however the runs are shared out.
    fn note_undecided(&mut self, reasons: BTreeMap<String, String>) {
        for (property, why) in reasons {
            let least = self.undecided.remove(&property).into_iter().fold(why, Ord::min);
            self.undecided.insert(property, least);
        }
    }

    /// Whether a scripted fault that must act did so in no run. It may have in one that was given up.
    pub(super) fn has_idle_fault(&self) -> bool {
        self.unfinished.is_empty() && never(&self.scripted).next().is_some()
    }
}

fn add(counts: &mut BTreeMap<String, u64>, more: impl IntoIterator<Item = (String, u64)>) {
    more.into_iter().for_each(|(name, count)| *counts.entry(name).or_default() += count);
}

pub(super) fn never(counts: &BTreeMap<String, u64>) -> impl Iterator<Item = String> {
    counts.iter().filter(|(_, count)| **count == 0).map(|(name, _)| name.clone())
}
