//! Writing a fault in Rust.

use std::path::PathBuf;

use crate::{
    Distribution, Fault, Kind, Mode, Offset, Per, Selector, Shape, Span, Trigger,
    failure_log::{Columns, DateOrder, TimeUnit},
};

macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident($key:ident: $type:ty);)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, $key: $type) -> Self {
            Self { $key: Some($key.into()), ..self }
        }
    )*};
}

impl Fault {
    /// A fault of any kind, with no other keys yet.
    pub fn new(kind: Kind, hosts: impl Into<Selector>) -> Self {
        Self { kind, hosts: Some(hosts.into()), ..Self::default() }
    }

    /// `hosts` lose power, and restart when the fault ends.
    pub fn crash(hosts: impl Into<Selector>) -> Self {
        Self::new(Kind::Crash, hosts)
    }

    /// `hosts` are cut off from all others.
    pub fn partition(hosts: impl Into<Selector>) -> Self {
        Self::new(Kind::Partition, hosts)
    }

    /// `hosts` misbehave on purpose.
    pub fn byzantine(hosts: impl Into<Selector>, mode: Mode) -> Self {
        Self { mode: Some(mode), ..Self::new(Kind::Byzantine, hosts) }
    }

    /// Each message that `hosts` send is lost with probability `rate`.
    pub fn loss(hosts: impl Into<Selector>, rate: f64) -> Self {
        Self::new(Kind::Loss, hosts).rate(rate)
    }

    /// Each message that `hosts` send arrives twice with probability `rate`.
    pub fn duplicate(hosts: impl Into<Selector>, rate: f64) -> Self {
        Self::new(Kind::Duplicate, hosts).rate(rate)
    }

    /// Each message that `hosts` send is damaged with probability `rate`.
    pub fn corrupt(hosts: impl Into<Selector>, rate: f64) -> Self {
        Self::new(Kind::Corrupt, hosts).rate(rate)
    }

    /// The messages that `hosts` send take longer.
    #[track_caller]
    pub fn delay(hosts: impl Into<Selector>, by: impl Into<Distribution>) -> Self {
        Self { by: Some(by.into()), ..Self::new(Kind::Delay, hosts) }
    }

    /// `hosts` freeze, and go on when the fault ends.
    pub fn pause(hosts: impl Into<Selector>) -> Self {
        Self::new(Kind::Pause, hosts)
    }

    /// `hosts` take `factor` times as long.
    pub fn slow(hosts: impl Into<Selector>, factor: f64) -> Self {
        Self { factor: Some(factor), ..Self::new(Kind::Slow, hosts) }
    }

    /// The clocks of `hosts` go wrong. Add an [`offset`](Self::offset) or a [`drift`](Self::drift).
    pub fn clock(hosts: impl Into<Selector>) -> Self {
        Self::new(Kind::Clock, hosts)
    }

    /// The disks of `hosts` misbehave.
    pub fn disk(hosts: impl Into<Selector>, mode: Mode) -> Self {
        Self { mode: Some(mode), ..Self::new(Kind::Disk, hosts) }
    }

    /// `hosts` crash again and again, with these up and down times.
    #[track_caller]
    pub fn churn(
        hosts: impl Into<Selector>,
        mtbf: impl Into<Distribution>,
        mttr: impl Into<Distribution>,
    ) -> Self {
        Self { mtbf: Some(mtbf.into()), mttr: Some(mttr.into()), ..Self::new(Kind::Churn, hosts) }
    }

    /// `hosts` crash as the nodes in a failure log did.
    pub fn trace(hosts: impl Into<Selector>, file: impl Into<PathBuf>) -> Self {
        Self { file: Some(file.into()), ..Self::new(Kind::Trace, hosts) }
    }

    /// Lets the run pass although the fault never acts.
    pub fn optional(self) -> Self {
        Self { optional: Some(true), ..self }
    }

    /// Cuts only what the partition's hosts send.
    pub fn one_way(self) -> Self {
        Self { one_way: Some(true), ..self }
    }

    setters! {
        /// Names the fault.
        named(name: impl Into<String>);
        /// Strikes only this many of the hosts, drawn from the seed.
        count(count: usize);
        /// Starts at this time, counted from the start of the run.
        at(at: impl Into<Distribution>);
        /// Starts when something happens.
        when(when: Trigger);
        /// Ends after this long. In a scenario file, this is `for`.
        lasting(lasting: impl Into<Distribution>);
        /// Ends at this time at the latest, counted from the start of the run.
        until(until: impl Into<Span>);
        /// Cuts the partition's hosts off from these only.
        from(from: impl Into<Selector>);
        /// Divides the partition's hosts among themselves.
        shape(shape: Shape);
        /// Strikes only messages of this type or enum variant.
        message(message: impl Into<String>);
        /// Strikes only messages to these hosts.
        to(to: impl Into<Selector>);
        /// Strikes only these of the matching messages, counted from 1.
        nth(nth: impl Into<Vec<u64>>);
        /// Changes this field of a message.
        field(field: impl Into<String>);
        /// Strikes each message or disk operation with this probability.
        rate(rate: f64);
        /// Makes a duplicate's copy this much later.
        by(by: impl Into<Distribution>);
        /// Makes the clock jump, as in `"-2s"`.
        offset(offset: impl Into<Offset>);
        /// Makes the clock drift: 0.01 is 1% fast.
        drift(drift: f64);
        /// Keeps churn to this many failures at once.
        max_down(max_down: usize);
        /// Chooses what fails as one under churn.
        per(per: Per);
        /// Names the columns of a CSV log.
        columns(columns: Columns);
        /// Sets the order of day, month and year in the log's dates.
        dates(dates: DateOrder);
        /// Sets the time zone of the log's dates that have no offset, as in `"America/Denver"`.
        time_zone(time_zone: impl Into<String>);
        /// Sets the unit of the log's times that are plain numbers.
        unit(unit: TimeUnit);
        /// States the size of the logged cluster.
        nodes(nodes: usize);
        /// Passes over the start of the log.
        skip(skip: impl Into<Span>);
        /// Replays the log this many times faster.
        speedup(speedup: f64);
    }
}
