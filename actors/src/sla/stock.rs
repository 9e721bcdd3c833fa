//! The VMs by rack, so that choosing a few never takes a look at all of them.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_node::Host;

#[derive(Default)]
pub(super) struct Resource {
    pub busy: bool,
    pub suspected: bool,
    pub jobs: u64,
    number: usize,
    rack: usize,
}

/// A VM after its load and its number. The least is chosen first.
type Choice = (u64, usize, Host);

#[derive(Default)]
struct Rack {
    /// How many of its VMs are not suspected.
    usable: usize,
    idle: BTreeSet<Choice>,
}

#[derive(Default)]
pub(super) struct Stock {
    balances_load: bool,
    resources: BTreeMap<Host, Resource>,
    /// Those with a usable VM.
    racks: BTreeMap<usize, Rack>,
    /// The first idle VM of each rack, with the rack.
    firsts: BTreeSet<(Choice, usize)>,
}

impl Stock {
    /// These VMs, each with its rack, all idle.
    pub fn new(vms: impl Iterator<Item = (Host, usize)>, balances_load: bool) -> Self {
        let mut stock = Self { balances_load, ..Self::default() };
        for (number, (vm, rack)) in vms.enumerate() {
            stock.resources.insert(vm, Resource { number, rack, ..Resource::default() });
            stock.list(vm, true);
        }
        stock
    }

    pub fn change<T>(&mut self, vm: Host, change: impl FnOnce(&mut Resource) -> T) -> T {
        self.list(vm, false);
        let result = change(self.resources.get_mut(&vm).expect("a VM of the cluster"));
        self.list(vm, true);
        result
    }

    /// Enters `vm` in its rack, or takes it out.
    fn list(&mut self, vm: Host, listed: bool) {
        let Resource { busy, suspected, jobs, number, rack: id } = self.resources[&vm];
        if suspected {
            return;
        }
        let choice = (if self.balances_load { jobs } else { 0 }, number, vm);
        let rack = self.racks.entry(id).or_default();
        if let Some(&first) = rack.idle.first() {
            self.firsts.remove(&(first, id));
        }
        if listed {
            rack.usable += 1;
            rack.idle.extend((!busy).then_some(choice));
        } else {
            rack.usable -= 1;
            rack.idle.remove(&choice);
        }
        self.firsts.extend(rack.idle.first().map(|&first| (first, id)));
        if rack.usable == 0 {
            self.racks.remove(&id);
        }
    }

    /// An idle VM in each of enough racks. A job waits for a busy VM, but not for a suspected one,
    /// and takes the one to `avoid` only if no other is usable.
    pub fn choose(&mut self, copies: usize, avoid: Option<Host>) -> Option<Vec<Host>> {
        // It comes from the disk, and so may name no VM.
        let avoid = avoid.filter(|vm| self.resources.contains_key(vm));
        avoid.into_iter().for_each(|vm| self.list(vm, false));
        let among_others = (!self.racks.is_empty()).then(|| self.first_idle(copies));
        avoid.into_iter().for_each(|vm| self.list(vm, true));
        among_others.unwrap_or_else(|| self.first_idle(copies))
    }

    fn first_idle(&self, copies: usize) -> Option<Vec<Host>> {
        let copies = copies.min(self.racks.len()).max(1);
        let vms = self.firsts.iter().map(|&((.., vm), _)| vm).take(copies);
        (self.firsts.len() >= copies).then(|| vms.collect())
    }
}
