//! The limits that random faults stay within, however they are drawn or shrunk.

use std::collections::BTreeSet;

use super::Chaos;
use crate::{Distribution, Fault, InputError, Kind, Roster, Seed, Selector, Span};

/// What may go wrong in one run, and until when.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub(crate) roster: Roster,
    pub(crate) pools: Vec<Pool>,
    /// In milliseconds.
    pub(crate) storm: u64,
    pub(crate) most_faults: Option<usize>,
    pub(crate) max_down: Option<usize>,
    pub(crate) seed: Seed,
    /// Whether the system or the scenario named the patterns, which are otherwise the defaults.
    is_declared: bool,
}

/// A pattern, and the hosts that it may strike.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub pattern: Fault,
    selector: Selector,
    hosts: Vec<usize>,
    /// Those of `hosts` that the pattern's `count` leaves in this run.
    pub victims: Vec<usize>,
}

impl Chaos {
    /// The bounds for one run. Each of `tolerated` is a pattern: its hosts are those to choose
    /// from, `count` is the most of them that its kind strikes in a run, `at` is the earliest
    /// start, a crash's `max_down` is the most hosts down at once, and its other keys are kept.
    pub fn bounds(
        &self,
        tolerated: &[Fault],
        roster: &Roster,
        duration: Span,
        seed: Seed,
    ) -> Result<Bounds, InputError> {
        if let Some(most @ 10_001..) = self.faults {
            return Err(InputError::new(format!("{most} is more than 10,000")).under("faults"));
        }
        if self.max_down == Some(0) {
            let why = "at least 1; to have no crashes, leave them out of `kinds`";
            return Err(InputError::new(why).under("max_down"));
        }
        let (mut pools, mut max_down) = (Vec::new(), self.max_down);
        for mut pattern in self.patterns(tolerated)? {
            let selector = self.hosts.clone().or(pattern.hosts.take());
            let selector = selector.unwrap_or_else(Selector::all);
            let hosts = roster.select_fixed(&selector).map_err(|error| error.under("hosts"))?;
            let mut victims = seed.named(&pattern.kind.to_string()).shuffled(hosts.clone());
            victims.truncate(pattern.count.unwrap_or(usize::MAX));
            if pattern.kind == Kind::Crash {
                max_down = max_down.into_iter().chain(pattern.max_down.take()).min();
            }
            pools.push(Pool { pattern, selector, hosts, victims });
        }
        let storm = self.storm.map_or(duration.millis() / 2, Span::millis).min(duration.millis());
        Ok(Bounds {
            roster: roster.clone(),
            pools,
            storm,
            most_faults: self.faults,
            max_down,
            seed,
            is_declared: self.kinds.is_some() || !tolerated.is_empty(),
        })
    }
}

impl Pool {
    pub fn earliest(&self) -> u64 {
        self.pattern.at.as_ref().map_or(0, |at| at.least().millis())
    }

    pub fn shortest(&self) -> u64 {
        self.pattern.lasting.as_ref().map_or(0, |lasting| lasting.least().millis()).max(1)
    }

    /// The pattern's keys, without those that only bound it.
    pub fn blank(&self) -> Fault {
        Fault { name: None, count: None, ..self.pattern.clone() }.optional()
    }

    /// `fault` from `at` for `lasting`, moved and cut as little as the pattern and `end` need.
    pub fn timed(&self, fault: Fault, at: u64, lasting: u64, end: u64) -> Option<Fault> {
        let latest =
            end.checked_sub(self.shortest()).filter(|&latest| latest >= self.earliest())?;
        let at = at.clamp(self.earliest(), latest);
        let until = fault.when.as_ref().map(|_| Span::from_millis(end));
        let lasting = Span::from_millis(lasting.clamp(self.shortest(), end - at));
        Some(Fault { until, ..fault }.at(Span::from_millis(at)).lasting(lasting))
    }

    /// Whether a partition may take any shape.
    pub fn takes_shapes(&self) -> bool {
        let Fault { count, from, one_way, shape, .. } = &self.pattern;
        let is_open = count.is_none() && from.is_none() && shape.is_none();
        is_open && *one_way != Some(true) && self.victims.len() > 2
    }
}

impl Bounds {
    /// The time by which every random fault has ended.
    pub fn storm(&self) -> Span {
        Span::from_millis(self.storm)
    }

    /// Lists each declared pattern, with the indices of the faults in `drawn` that are instances of
    /// it. The indices are `None` for a pattern that has no host or does not fit within the storm.
    /// The list is empty if the bounds allow no fault at all.
    pub fn match_patterns(&self, drawn: &[Fault]) -> Vec<(Fault, Option<Vec<usize>>)> {
        if !self.is_declared || self.storm == 0 || self.most_faults == Some(0) {
            return Vec::new();
        }
        let hosts: Vec<Option<Vec<usize>>> =
            drawn.iter().map(|fault| self.exposed(fault)).collect();
        let match_pool = |pool: &Pool| {
            let is_instance = |&index: &usize| {
                let (fault, message) = (&drawn[index], &pool.pattern.message);
                (message.is_none() || *message == fault.message)
                    && self.fits(fault, hosts[index].as_deref().unwrap_or_default(), pool)
            };
            let is_drawable =
                !pool.victims.is_empty() && pool.earliest() + pool.shortest() <= self.storm;
            let pattern = Fault { hosts: Some(pool.selector.clone()), ..pool.pattern.clone() };
            (pattern, is_drawable.then(|| (0..drawn.len()).filter(is_instance).collect()))
        };
        self.pools.iter().filter(|pool| !pool.pattern.is_inert()).map(match_pool).collect()
    }

    /// Whether these faults, which were drawn and then changed, are still within the bounds.
    pub fn allow(&self, faults: &[Fault]) -> bool {
        let mut struck = vec![BTreeSet::new(); self.pools.len()];
        let find_room = |fault: &Fault| {
            let Some(hosts) = self.exposed(fault) else { return false };
            self.pools.iter().zip(&mut struck).any(|(pool, struck)| {
                let more = hosts.iter().filter(|host| !struck.contains(*host)).count();
                let fits = self.fits(fault, &hosts, pool)
                    && pool.pattern.count.is_none_or(|count| struck.len() + more <= count);
                struck.extend(hosts.iter().copied().filter(|_| fits));
                fits
            })
        };
        let stacks =
            (0..faults.len()).any(|index| self.stacks_on(&faults[index], &faults[..index]));
        !stacks && faults.iter().all(find_room) && self.keeps_enough_up(faults)
    }

    pub(crate) fn names(&self, hosts: &[usize]) -> Selector {
        hosts.iter().map(|&host| self.roster.names()[host]).collect()
    }

    /// All of the pool's victims, in as few words as may be.
    pub(crate) fn all_victims(&self, pool: &Pool) -> Selector {
        match pool.victims.len() == pool.hosts.len() {
            true => pool.selector.clone(),
            false => self.names(&pool.victims),
        }
    }

    /// Adds `fault` to `faults`, unless together they would be more than is tolerated.
    pub(crate) fn add(&self, faults: &mut Vec<Fault>, fault: Fault) {
        let stacks = self.stacks_on(&fault, faults);
        faults.push(fault);
        if stacks || !self.keeps_enough_up(faults) {
            faults.pop();
        }
    }

    /// Whether there is a limit to the faults of this kind that are active at once. A stated rate,
    /// delay or drift is one, since faults that stack would exceed it.
    pub(crate) fn is_rationed(&self, kind: Kind) -> bool {
        let states_size = |Pool { pattern, .. }: &Pool| {
            let Fault { rate, by, factor, offset, drift, .. } = pattern;
            let is_partial = rate.is_some_and(|rate| rate < 1.0);
            pattern.kind == kind
                && (is_partial || by.is_some() || offset.is_some() || factor.or(*drift).is_some())
        };
        (kind == Kind::Crash && self.max_down.is_some()) || self.pools.iter().any(states_size)
    }

    /// Whether `fault` and one of `others` of its kind may strike the same thing at the same time.
    pub(crate) fn overlaps(&self, fault: &Fault, others: &[Fault]) -> bool {
        let (start, end) = window(fault);
        let hosts = |fault| self.exposed(fault).unwrap_or_default();
        others.iter().any(|other| {
            (other.kind, other.mode) == (fault.kind, fault.mode)
                && (window(other).0 < end && start < window(other).1)
                && other.message.as_ref().zip(fault.message.as_ref()).is_none_or(|(a, b)| a == b)
                && !BTreeSet::from_iter(hosts(fault))
                    .is_disjoint(&BTreeSet::from_iter(hosts(other)))
        })
    }

    fn stacks_on(&self, fault: &Fault, others: &[Fault]) -> bool {
        fault.kind != Kind::Crash && self.is_rationed(fault.kind) && self.overlaps(fault, others)
    }

    /// The hosts that `fault` may come to strike.
    fn exposed(&self, fault: &Fault) -> Option<Vec<usize>> {
        let (hosts, all) = (fault.hosts.as_ref()?, Selector::all());
        let senders = fault.when.as_ref().map(|when| when.hosts.as_ref().unwrap_or(&all));
        self.roster.select_if_fixed(senders.filter(|_| is_sender(hosts)).unwrap_or(hosts))
    }

    fn fits(&self, fault: &Fault, hosts: &[usize], pool: &Pool) -> bool {
        fn kept<T: PartialEq>(stated: &Option<T>, value: &Option<T>) -> bool {
            stated.is_none() || stated == value
        }
        let (pattern, (start, end)) = (&pool.pattern, window(fault));
        pattern.kind == fault.kind
            && kept(&pattern.mode, &fault.mode)
            && kept(&pattern.shape, &fault.shape)
            && kept(&pattern.one_way, &fault.one_way)
            // Shrinking may narrow `from`, but without it a partition cuts every link.
            && (pattern.from.is_none() || fault.from.is_some())
            && kept(&pattern.when, &fault.when)
            && hosts.iter().all(|host| pool.hosts.contains(host))
            && start >= pool.earliest()
            && end <= self.storm
            && millis(&fault.lasting) >= pool.shortest()
    }

    fn keeps_enough_up(&self, faults: &[Fault]) -> bool {
        let Some(max_down) = self.max_down else { return true };
        let crashes = faults.iter().filter(|fault| fault.kind == Kind::Crash).map(|crash| {
            let hosts = match crash.hosts.as_ref().is_some_and(is_sender) {
                true => 1,
                false => self.exposed(crash).map_or(0, |hosts| hosts.len()),
            };
            let (start, end) = window(crash);
            [(start, hosts as i64), (end, -(hosts as i64))]
        });
        let mut changes: Vec<(u64, i64)> = crashes.flatten().collect();
        changes.sort_unstable();
        let mut down = 0;
        changes.into_iter().all(|(_, change)| {
            down += change;
            down <= max_down as i64
        })
    }
}

fn is_sender(hosts: &Selector) -> bool {
    hosts.terms() == ["@sender"]
}

fn millis(time: &Option<Distribution>) -> u64 {
    time.as_ref().map_or(0, |time| time.least().millis())
}

/// The earliest start and the latest end of a drawn fault.
fn window(fault: &Fault) -> (u64, u64) {
    let start = millis(&fault.at);
    let end = if fault.when.is_some() { u64::MAX } else { start + millis(&fault.lasting) };
    (start, end.min(fault.until.map_or(u64::MAX, Span::millis)))
}
