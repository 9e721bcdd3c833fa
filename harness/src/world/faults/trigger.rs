//! Firing the faults that wait for a message or an event.

use shakedown_faults::Trigger;

use super::{Faults, Step};
use crate::world::{Parcel, State};

impl Faults {
    pub(super) fn arm(&mut self, number: usize) {
        self.armed.push(number);
        self.unwanted.clear();
    }

    /// Whether any armed fault names this type of message, or one of its variants. A search arms
    /// many faults, and most messages are of no concern to any.
    fn wait_for(&mut self, type_number: usize, name: &str, variants: &[&str]) -> bool {
        if self.unwanted.get(type_number) == Some(&Some(variants.len())) {
            return false;
        }
        let mut wanted = self
            .armed
            .iter()
            .filter_map(|&number| self[number].spec.when.as_ref()?.message.as_deref());
        let is_wanted = wanted.any(|wanted| wanted == name || variants.contains(&wanted));
        self.unwanted.resize(self.unwanted.len().max(type_number + 1), None);
        self.unwanted[type_number] = (!is_wanted).then_some(variants.len());
        is_wanted
    }
}

impl State {
    #[inline]
    pub fn trigger_on_message(&mut self, parcel: &Parcel, delivered: bool) {
        if self.faults.await_triggers() {
            self.trigger_on_parcel(parcel, delivered);
        }
    }

    #[inline(never)]
    fn trigger_on_parcel(&mut self, parcel: &Parcel, delivered: bool) {
        let known = self.types.get(parcel.type_number);
        if !self.faults.wait_for(parcel.type_number as usize, &known.name, &known.variants_met) {
            return;
        }
        let is_enum = !known.variants_met.is_empty();
        let variant = if is_enum { parcel.payload.fingerprint().variant } else { None };
        let name = known.name.clone();
        self.fire([parcel.from as usize, parcel.to as usize], |trigger| {
            trigger.delivered == delivered && is_named(trigger.message.as_deref(), &name, variant)
        });
    }

    pub fn trigger_on_event(&mut self, name: &str, variant: Option<&str>, host: usize) {
        self.fire([host, host], |trigger| is_named(trigger.event.as_deref(), name, variant));
    }

    fn fire(&mut self, ends: [usize; 2], matches: impl Fn(&Trigger) -> bool) {
        let mut armed = std::mem::take(&mut self.faults.armed);
        armed.retain(|&number| {
            let fault = &self.faults[number];
            let trigger = fault.spec.when.as_ref().expect("armed faults have a trigger");
            let by_host = |hosts| self.resolve(hosts, fault).contains(&ends[0]);
            if self.now < fault.from
                || !matches(trigger)
                || !trigger.hosts.as_ref().is_none_or(by_host)
            {
                return true;
            }
            let (nth, wait) = (trigger.nth.unwrap_or(1), trigger.after.unwrap_or_default());
            let fault = &mut self.faults[number];
            fault.triggered += 1;
            if fault.triggered < nth {
                return true;
            }
            fault.trigger_ends = Some(ends);
            self.faults.schedule(self.now + wait.millis().max(1), Step::Start, number);
            false
        });
        self.faults.armed = armed;
    }
}

fn is_named(wanted: Option<&str>, name: &str, variant: Option<&str>) -> bool {
    wanted.is_some_and(|wanted| wanted == name || Some(wanted) == variant)
}
