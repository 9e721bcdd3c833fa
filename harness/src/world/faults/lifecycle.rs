//! Starting and ending faults.

use std::cmp::Reverse;

use shakedown_faults::{Kind, Mode, Selector, backend::Cut};
use shakedown_node::Host;

use super::{Injected, Phase, Step, outages::Outages};
use crate::{EventKind, world::State};

/// The most hosts that a story names one by one.
const HOSTS_NAMED: usize = 5;
/// The largest cluster for which a trace lists a partition's links.
const CUT_LISTED: usize = 64;

impl State {
    /// Does all that faults do at the start of this millisecond, and says whether there was any.
    #[inline]
    pub fn apply_faults(&mut self) -> bool {
        let mut any = false;
        while let Some(&Reverse((due, step, number))) = self.faults.agenda.peek()
            && due <= self.now
        {
            self.faults.agenda.pop();
            any = true;
            match (step, self.faults[number].phase) {
                (Step::Start, Phase::Waiting) => self.start_fault(number),
                (Step::Outage, Phase::Active) => self.next_outage(number),
                (Step::End, Phase::Active) => self.end_fault(number),
                (Step::Expire, Phase::Active) => {
                    self.faults[number].is_expired = true;
                    self.faults.set_harms(number, 0, self.now);
                }
                (Step::End, _) => self.faults[number].phase = Phase::Over,
                _ => {}
            }
        }
        any
    }

    #[cold]
    fn start_fault(&mut self, number: usize) {
        let fault = &self.faults[number];
        let hosts = self.victims(fault);
        let [from, to] = [&fault.spec.from, &fault.spec.to]
            .map(|selector| selector.as_ref().map(|selector| self.resolve(selector, fault)));
        let lacks_holder =
            [Some(&hosts), from.as_ref(), to.as_ref()].into_iter().flatten().any(Vec::is_empty);
        if lacks_holder && fault.spec.at.is_none() && fault.spec.when.is_none() {
            return self.faults.awaiting_role.push(number);
        }
        if hosts.is_empty() {
            self.faults[number].phase = Phase::Over;
            return;
        }
        let (cut, words) = self.lay_out(fault, &hosts, from.as_deref(), to.as_deref());
        let members = |hosts: &[usize]| {
            let mut members = vec![false; self.hosts.len()];
            hosts.iter().for_each(|&host| members[host] = true);
            members
        };
        let names: Vec<Host> = hosts.iter().map(|&host| self.names[host]).collect();
        let links = cut.as_ref().map_or(Vec::new(), |cut| self.links_severed(cut));
        let (mut senders, receivers) = (members(&hosts), to.as_deref().map(members));
        if !fault.acts_on_sockets() {
            hosts.iter().for_each(|&host| senders[host] = !self.hosts[host].uses_sockets);
        }
        self.publish(
            None,
            EventKind::FaultStarted {
                number,
                kind: self.faults[number].spec.kind,
                text: &words,
                hosts: &names,
                cut: &links,
            },
        );
        let type_number = self.types.number(std::any::TypeId::of::<Kind>());
        let kind = self.faults[number].spec.kind;
        hosts.iter().for_each(|&host| self.check(type_number, &kind, host, None));

        let fault = &mut self.faults[number];
        (fault.phase, fault.started_at, fault.words) = (Phase::Active, self.now, words);
        (fault.hosts, fault.senders, fault.receivers, fault.cut) =
            (hosts.clone(), senders, receivers, cut);
        if fault.spec.kind == Kind::Churn {
            fault.outages = Some(Outages::churn(&fault.spec, &hosts, &self.roster, fault.seed));
        }
        let lasts =
            fault.spec.lasting.as_ref().map(|lasting| lasting.draw(fault.seed.named("for")));
        if let Some(lasts) = lasts {
            self.faults.schedule(self.now + lasts.millis(), Step::End, number);
        }
        let fault = &self.faults[number];
        let harms = usize::from(fault.outages.is_none() && fault.rate > 0.0);
        self.faults.set_harms(number, harms, self.now);
        self.take_hold(number, &hosts);
    }

    fn take_hold(&mut self, number: usize, hosts: &[usize]) {
        let fault = &self.faults[number];
        let (kind, mode) = (fault.spec.kind, fault.spec.mode);
        if kind == Kind::Partition {
            self.faults.cutting.push(number);
        } else if fault.spec.acts_on_messages() {
            return self.faults.tampering.push(number);
        }
        match kind {
            Kind::Partition => {}
            Kind::Slow | Kind::Clock if self.faults[number].rate == 0.0 => {}
            Kind::Churn | Kind::Trace => self.schedule_outage(number),
            _ => {
                for &host in hosts {
                    if self.hosts[host].uses_sockets && !self.faults[number].acts_on_sockets() {
                        continue;
                    }
                    self.hosts[host].under.push(number);
                    // What is put on a host that is down acts only if the host comes back.
                    let is_felt = match kind {
                        Kind::Crash => true,
                        Kind::Disk => {
                            mode == Some(Mode::Wipe) && !self.machines[host].disk.is_empty()
                        }
                        _ => !self.hosts[host].is_down(),
                    };
                    self.faults[number].effects += u64::from(is_felt);
                    self.refresh(host, number);
                    if mode == Some(Mode::Wipe) {
                        self.wipe(host, number);
                        self.faults.set_harms(number, 0, self.now);
                    }
                }
            }
        }
    }

    #[cold]
    fn end_fault(&mut self, number: usize) {
        let faults = &mut self.faults;
        (faults[number].phase, faults[number].ended_at) = (Phase::Over, Some(self.now));
        faults.set_harms(number, 0, self.now);
        faults.cutting.retain(|&other| other != number);
        faults.tampering.retain(|&other| other != number);
        faults.links_down.retain(|_, causes| {
            causes.retain(|&other| other != number);
            !causes.is_empty()
        });
        let (text, hosts) = (faults[number].words.clone(), faults[number].hosts.clone());
        self.publish(None, EventKind::FaultEnded { number, text: &text });
        for host in hosts {
            if self.hosts[host].under.contains(&number) {
                self.hosts[host].under.retain(|&other| other != number);
                self.refresh(host, number);
            }
        }
    }

    /// The links that the fault cuts, if it is a partition, and the words for it.
    fn lay_out(
        &self,
        fault: &Injected,
        hosts: &[usize],
        from: Option<&[usize]>,
        to: Option<&[usize]>,
    ) -> (Option<Cut>, String) {
        let spec = &fault.spec;
        let mut struck =
            self.hosts_in_words(hosts, spec.hosts.as_ref().filter(|_| spec.count.is_none()));
        let cut = match (spec.kind, spec.shape) {
            (Kind::Partition, Some(shape)) => {
                let (cut, layout) = Cut::shaped(self.roster.names(), hosts, shape, fault.seed);
                if hosts.len() <= 4 * HOSTS_NAMED {
                    struck = layout;
                }
                Some(cut)
            }
            (Kind::Partition, None) => {
                Some(Cut::between(self.hosts.len(), hosts, from, spec.one_way == Some(true)))
            }
            _ => None,
        };
        let from = from.map(|from| self.hosts_in_words(from, spec.from.as_ref()));
        let to = to.map(|to| self.hosts_in_words(to, spec.to.as_ref()));
        (cut, spec.describe(&struck, from.as_deref(), to.as_deref()))
    }

    fn hosts_in_words(&self, hosts: &[usize], selector: Option<&Selector>) -> String {
        match selector {
            _ if hosts.is_empty() => "no host".into(),
            _ if hosts.len() == self.hosts.len() && hosts.len() > 1 => "all hosts".into(),
            _ if hosts.len() <= HOSTS_NAMED => {
                hosts.iter().map(|&host| self.names[host].name()).collect::<Vec<_>>().join(", ")
            }
            Some(selector) if selector.terms().len() <= HOSTS_NAMED => selector.to_string(),
            _ => format!("{} hosts", hosts.len()),
        }
    }

    pub(super) fn links_severed(&self, cut: &Cut) -> Vec<(Host, Host)> {
        let hosts = if self.hosts.len() <= CUT_LISTED { 0..self.hosts.len() } else { 0..0 };
        let pairs = hosts.clone().flat_map(|from| hosts.clone().map(move |to| (from, to)));
        let severed = pairs.filter(|&(from, to)| cut.severs(from, to));
        severed.map(|(from, to)| (self.names[from], self.names[to])).collect()
    }
}
