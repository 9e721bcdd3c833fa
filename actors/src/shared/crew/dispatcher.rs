//! The actor that gives pieces to idle VMs, and times them.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    io,
    ops::Bound,
    time::Duration,
};

use actix::prelude::*;
use shakedown_node::{Host, Node};

use super::{
    Batch, Crew, Ended, Ending, Piece, Replace, Settle,
    agenda::Agenda,
    messages::{Collected, Ordered},
    vm::{Order, Report, State},
};
use crate::shared::{DetectorEvent, JobId, Serial};

type PartId = (JobId, usize);
/// A part's place in the queue.
type Place = ((u64, u64), PartId);

pub(crate) struct Dispatcher {
    node: Node,
    crew: Crew,
    tickets: Serial,
    indices: BTreeMap<Host, usize>,
    slots: Vec<Slot>,
    /// The longest idle first.
    idle: VecDeque<usize>,
    /// The VMs that are silent or being replaced.
    absent: BTreeSet<usize>,
    parts: BTreeMap<PartId, Part>,
    queue: BTreeSet<Place>,
    agenda: Agenda,
}

struct Part {
    rank: (u64, u64),
    reply: Recipient<Ended>,
    waiting: VecDeque<Piece>,
    /// The VMs of its latest batch, and of all its batches.
    taken: BTreeSet<usize>,
    tried: BTreeSet<usize>,
}

#[derive(Default)]
struct Slot {
    ticket: u64,
    ordered: Duration,
    duty: Duty,
    replacement: Option<Duration>,
}

#[derive(Default)]
enum Duty {
    #[default]
    Idle,
    Running {
        piece: Piece,
        begun: bool,
    },
    /// It has been told to stop, and gets nothing until it answers.
    Recalled,
    Replaced,
}

impl Dispatcher {
    /// A dispatcher that is ready to [`open`](Self::open).
    pub fn read(node: &Node, crew: &Crew) -> io::Result<Self> {
        let vms = crew.vms.len();
        Ok(Self {
            node: node.clone(),
            crew: crew.clone(),
            tickets: Serial::read(node)?,
            indices: crew.vms.iter().copied().zip(0..).collect(),
            slots: (0..vms).map(|_| Slot::default()).collect(),
            idle: (0..vms).collect(),
            absent: BTreeSet::new(),
            parts: BTreeMap::new(),
            queue: BTreeSet::new(),
            agenda: Agenda::new(node, vms),
        })
    }

    pub fn open(self) -> Addr<Self> {
        self.node.clone().start(self).accept::<Report>().addr()
    }

    /// Gives out what it can. Every handler ends with this.
    fn dispatch(&mut self, ctx: &mut Context<Self>) {
        let mut after = Bound::Unbounded;
        while !self.idle.is_empty()
            && let Some(&place) = self.queue.range((after, Bound::Unbounded)).next()
        {
            while self.place_one(place.1) {}
            if self.parts[&place.1].waiting.is_empty() {
                self.queue.remove(&place);
            }
            after = Bound::Excluded(place);
        }
        self.agenda.wind(ctx, |this, ctx| {
            this.agenda.rung();
            while let Some(vm) = this.agenda.pop() {
                this.chase(vm);
            }
            this.dispatch(ctx);
        });
    }

    /// Says whether a piece has left the queue.
    fn place_one(&mut self, id: PartId) -> bool {
        let ready = |part: &&mut Part| !part.waiting.is_empty() && !self.idle.is_empty();
        let Some(part) = self.parts.get_mut(&id).filter(ready) else { return false };
        let in_service = self.slots.len() - self.absent.len();
        let leaves_some = |vms: &&BTreeSet<usize>| {
            vms.iter().filter(|vm| !self.absent.contains(vm)).count() < in_service
        };
        let Some(shunned) = [&part.tried, &part.taken].into_iter().find(leaves_some) else {
            for piece in part.waiting.drain(..) {
                let (ending, took) = (Ending::Silence, Duration::ZERO);
                part.reply.do_send(Ended { piece, vm: None, ending, took });
            }
            return false;
        };
        let position = self.idle.iter().position(|vm| !shunned.contains(vm));
        let Some(vm) = position.and_then(|at| self.idle.remove(at)) else { return false };
        part.taken.insert(vm);
        part.tried.insert(vm);
        let piece = part.waiting.pop_front().expect("a piece is waiting");
        self.node.record(Ordered { job: piece.job, length: piece.length, vm: self.crew.vms[vm] });
        self.assign(vm, Duty::Running { piece, begun: false });
        true
    }

    /// Gives the VM's former duty.
    fn assign(&mut self, vm: usize, duty: Duty) -> Duty {
        let slot = &mut self.slots[vm];
        (slot.ticket, slot.ordered) = (self.tickets.take(), self.agenda.now());
        let former = std::mem::replace(&mut slot.duty, duty);
        self.ask(vm, Duration::MAX);
        former
    }

    /// Sends the VM its order, and looks again after a timeout or at `latest`.
    fn ask(&mut self, vm: usize, latest: Duration) {
        let Slot { ticket, duty, .. } = &self.slots[vm];
        // A VM that has begun and then crashed must say so, and not start over.
        let piece = match duty {
            Duty::Running { piece, begun: false } => Some(piece.clone()),
            _ => None,
        };
        self.node.send(self.crew.vms[vm], Order { ticket: *ticket, piece });
        let due = self.agenda.now() + self.crew.timeout;
        self.agenda.set(vm, due.min(latest));
    }

    /// The VM's time has come, and no answer.
    fn chase(&mut self, vm: usize) {
        let Slot { ordered, ref duty, .. } = self.slots[vm];
        let waited = self.agenda.now() - ordered;
        match duty {
            Duty::Idle | Duty::Replaced => self.release(vm),
            Duty::Running { piece, begun: true } => match self.crew.limit(piece.length) {
                limit if waited < limit => self.ask(vm, ordered + limit),
                _ => {
                    let duty = self.assign(vm, Duty::Recalled);
                    self.end(vm, duty, Ending::Silence, waited);
                }
            },
            _ if waited < 2 * self.crew.timeout => self.ask(vm, Duration::MAX),
            Duty::Recalled | Duty::Running { .. } => self.give_up_on(vm),
        }
    }

    /// A piece that the VM never began goes back to the queue.
    fn give_up_on(&mut self, vm: usize) {
        if self.absent.insert(vm) {
            self.node.emit(format!("{} does not answer, and gets no work", self.crew.vms[vm]));
        }
        if matches!(self.slots[vm].duty, Duty::Recalled) {
            return self.ask(vm, Duration::MAX);
        }
        let Duty::Running { piece, .. } = self.assign(vm, Duty::Recalled) else { return };
        let id = (piece.job.id, piece.part);
        if let Some(part) = self.parts.get_mut(&id) {
            part.taken.remove(&vm);
            part.waiting.push_front(piece);
            self.queue.insert((part.rank, id));
        }
    }

    fn end(&self, vm: usize, duty: Duty, ending: Ending, took: Duration) {
        if let Duty::Running { piece, .. } = duty
            && let Some(part) = self.parts.get(&(piece.job.id, piece.part))
        {
            part.reply.do_send(Ended { piece, vm: Some(self.crew.vms[vm]), ending, took });
        }
    }

    fn release(&mut self, vm: usize) {
        if let Some(time) = self.slots[vm].replacement.take() {
            let due = self.agenda.now() + time;
            self.agenda.set(vm, due);
            self.absent.insert(vm);
            self.slots[vm].duty = Duty::Replaced;
            return;
        }
        if self.absent.remove(&vm) {
            self.node.emit(format!("{} is back in service", self.crew.vms[vm]));
        }
        self.agenda.clear(vm);
        self.idle.push_back(vm);
        self.slots[vm].duty = Duty::Idle;
    }

    fn hear(&mut self, vm: usize, Report { state, value, .. }: Report) {
        let Slot { ordered, ref mut duty, .. } = self.slots[vm];
        let (piece, begun) = match duty {
            Duty::Running { piece, begun } => (piece, begun),
            Duty::Recalled => return self.release(vm),
            Duty::Idle | Duty::Replaced => return,
        };
        let ending = match state {
            State::Busy if std::mem::replace(begun, true) => return,
            State::Busy => {
                return self.agenda.set(vm, ordered + piece.length.duration() + self.crew.timeout);
            }
            State::Done => Ending::Value(value),
            State::Failed => Ending::Error,
            State::Idle => {
                self.node.record(DetectorEvent::RestartDetected { vm: self.crew.vms[vm] });
                Ending::Silence
            }
        };
        self.node.record(Collected { job: piece.job.id, vm: self.crew.vms[vm] });
        let (duty, took) = (std::mem::take(duty), self.agenda.now() - ordered);
        self.end(vm, duty, ending, took);
        self.release(vm);
    }
}

impl Actor for Dispatcher {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.tickets.reserve(&self.node).then(ctx, |_, _| {});
    }
}

impl Handler<Batch> for Dispatcher {
    type Result = ();

    fn handle(&mut self, Batch { pieces, rank, reply }: Batch, ctx: &mut Context<Self>) {
        let Some(id) = pieces.first().map(|piece| (piece.job.id, piece.part)) else { return };
        let (waiting, taken, tried) = Default::default();
        let part = self.parts.entry(id).or_insert(Part { rank, reply, waiting, taken, tried });
        part.taken.clear();
        part.waiting.extend(pieces);
        self.queue.insert((part.rank, id));
        self.dispatch(ctx);
    }
}

impl Handler<Settle> for Dispatcher {
    type Result = ();

    fn handle(&mut self, Settle(job, part): Settle, ctx: &mut Context<Self>) {
        let ids = (job, part.unwrap_or(0))..=(job, part.unwrap_or(usize::MAX));
        for (id, part) in Vec::from_iter(self.parts.extract_if(ids, |_, _| true)) {
            self.queue.remove(&(part.rank, id));
            for vm in part.tried {
                if let Duty::Running { piece, .. } = &self.slots[vm].duty
                    && (piece.job.id, piece.part) == id
                {
                    self.assign(vm, Duty::Recalled);
                }
            }
        }
        self.dispatch(ctx);
    }
}

impl Handler<Replace> for Dispatcher {
    type Result = ();

    fn handle(&mut self, Replace(vm, time): Replace, ctx: &mut Context<Self>) {
        let vm = self.indices[&vm];
        self.slots[vm].replacement = Some(time);
        if matches!(self.slots[vm].duty, Duty::Idle) {
            self.idle.retain(|&other| other != vm);
            self.release(vm);
        }
        self.dispatch(ctx);
    }
}

impl Handler<Report> for Dispatcher {
    type Result = ();

    fn handle(&mut self, report: Report, ctx: &mut Context<Self>) {
        let vm = self.indices.get(&self.node.sender());
        if let Some(&vm) = vm.filter(|&&vm| self.slots[vm].ticket == report.ticket) {
            self.hear(vm, report);
            self.dispatch(ctx);
        }
    }
}
