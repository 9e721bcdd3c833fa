//! One fault, as a scenario file or a test states it.

mod build;
mod describe;
mod validate;

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{
    Distribution, Kind, Mode, Offset, Per, Selector, Shape, Span, Trigger,
    failure_log::{Columns, DateOrder, TimeUnit},
};

/// Declares [`Fault`] with its optional keys, which are left out of files when unset.
macro_rules! fault_with_keys {
    ($($(#[$attribute:meta])* $key:ident: $type:ty,)*) => {
        /// Something that goes wrong. Its fields are the keys of a `[[fault]]` in a scenario file.
        ///
        /// Start from a constructor such as [`Fault::crash`], and add keys with the other methods.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[must_use = "a fault does nothing until it is injected"]
        pub struct Fault {
            /// What it does.
            pub kind: Kind,
            $(
                $(#[$attribute])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $key: Option<$type>,
            )*
        }

        impl Fault {
            fn keys_given(&self) -> Vec<&'static str> {
                let keys = [$((stringify!($key), self.$key.is_some())),*];
                keys.into_iter().filter_map(|(key, given)| given.then_some(key)).collect()
            }
        }
    };
}

fault_with_keys! {
    /// Names the fault for `--set` and in reports, and keys its random draws.
    name: String,
    /// Whom it strikes. The default is every host. A role means its holders when the fault starts.
    hosts: Selector,
    /// Strikes only this many of `hosts`, drawn from the seed.
    count: usize,
    /// When it starts, from the start of the run. With `when`, the time from which that counts.
    at: Distribution,
    /// What starts it.
    when: Trigger,
    /// How long it lasts. The default is to the end.
    #[serde(rename = "for")]
    lasting: Distribution,
    /// When it ends at the latest, from the start of the run. It does not start after that.
    until: Span,
    /// Lets the run pass although the fault never acts.
    optional: bool,
    /// Whom a partition cuts `hosts` off from. The default is all others.
    from: Selector,
    /// Cuts only what `hosts` send.
    one_way: bool,
    /// Divides `hosts` among themselves.
    shape: Shape,
    /// How a byzantine host or a disk misbehaves.
    mode: Mode,
    /// Strikes only messages of this type or enum variant.
    message: String,
    /// Strikes only messages to these hosts.
    to: Selector,
    /// Strikes only these of the matching messages, counted from 1 at the fault's start.
    nth: Vec<u64>,
    /// The field that a lie or a corruption changes. By default the seed picks one.
    field: String,
    /// The probability for each message or disk operation. The default is 1.
    rate: f64,
    /// The extra latency of a delayed message, or of a duplicate's copy.
    by: Distribution,
    /// How many times longer a slow host takes.
    factor: f64,
    /// How far a clock jumps.
    offset: Offset,
    /// How fast a clock drifts: 0.01 is 1% fast.
    drift: f64,
    /// Churn's up times. A plain value is the mean of an exponential.
    mtbf: Distribution,
    /// Churn's down times. A plain value is the mean of an exponential.
    mttr: Distribution,
    /// The most hosts, groups or links that churn has down at once.
    max_down: usize,
    /// What fails as one under churn.
    per: Per,
    /// A trace's failure log.
    file: PathBuf,
    /// The names of a CSV log's columns.
    columns: Columns,
    /// The order of day, month and year in the log's dates.
    dates: DateOrder,
    /// The time zone of the log's dates that have no offset: an IANA name, or an offset.
    time_zone: String,
    /// The unit of the log's times that are plain numbers.
    unit: TimeUnit,
    /// The host for each node of the log.
    map: BTreeMap<String, String>,
    /// The size of the logged cluster, with the nodes that never failed.
    nodes: usize,
    /// How much of the log to pass over, from its first failure.
    skip: Span,
    /// How many times faster than life the log is replayed.
    speedup: f64,
}

impl Fault {
    /// Whether a run may pass without this fault acting.
    #[doc(hidden)]
    pub fn may_be_idle(&self) -> bool {
        self.optional == Some(true) || self.is_inert()
    }

    /// Whether its values make it do nothing, as in the control of an experiment: a rate or a
    /// delay of 0, a factor of 1, or a clock that is true.
    #[doc(hidden)]
    pub fn is_inert(&self) -> bool {
        let is_true_clock = self.kind == Kind::Clock
            && self.offset.unwrap_or_default() == Offset(0)
            && self.drift.unwrap_or_default() == 0.0;
        let adds_nothing =
            self.kind == Kind::Delay && self.by.as_ref().is_some_and(Distribution::is_always_zero);
        self.rate == Some(0.0) || self.factor == Some(1.0) || is_true_clock || adds_nothing
    }

    /// Whether it decides the fate of single messages as they are sent.
    #[doc(hidden)]
    pub fn acts_on_messages(&self) -> bool {
        self.kind.keys().contains(&"message") && self.mode != Some(Mode::Twins)
    }

    /// Every selector in the fault, with the keys that lead to it.
    pub fn selectors(&self) -> impl Iterator<Item = (&'static [&'static str], &Selector)> {
        let trigger = self.when.as_ref().and_then(|when| when.hosts.as_ref());
        let selectors: [(&[&str], _); 4] = [
            (&["hosts"], self.hosts.as_ref()),
            (&["from"], self.from.as_ref()),
            (&["to"], self.to.as_ref()),
            (&["when", "hosts"], trigger),
        ];
        selectors.into_iter().filter_map(|(keys, selector)| Some((keys, selector?)))
    }
}
