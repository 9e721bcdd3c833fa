//! What workers and the checkpointer have in common: they hold data, fetch it, serve it and save
//! it. They keep no timers, since the engine's polls prompt each retry.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    rc::Rc,
};

use actix::prelude::*;
use shakedown_node::Node;

use super::{
    Phase, Setup, Status, Version,
    application::Datum,
    inventory::{Copies, Journal},
    messages::{Acknowledged, Alive, Delivery, Duties, Fetch, Orders, Poll, Source, Stamp},
    reach::Reach,
    setup::ENGINE,
    vault::Vault,
};

struct Transfer {
    source: Source,
    ticket: u64,
    /// Whether a probe that was sent after the request has come back without the data.
    lost: bool,
}

pub struct Holder {
    pub node: Node,
    pub setup: Rc<Setup>,
    pub attempt: Option<(Version, Phase)>,
    memory: BTreeMap<Version, Datum>,
    pub duties: Duties,
    acknowledged: Acknowledged,
    vault: Vault,
    /// The generation of each version that is written and waits for its sync.
    syncing: BTreeMap<Version, u64>,
    /// Versions that the disk has refused, which wait for the next poll.
    refused: BTreeSet<Version>,
    transfers: BTreeMap<Version, Transfer>,
    tickets: u64,
    reach: Reach,
    reported: Status,
    journal: Journal,
    /// The versions whose copies may have changed since the last report.
    touched: Vec<Version>,
}

/// An actor with a [`Holder`].
pub trait Holding: Actor<Context = Context<Self>> {
    fn holder(&mut self) -> &mut Holder;

    /// Follows the duties, and gives the inputs that it still lacks.
    fn work(&mut self, _: &mut Context<Self>) -> Vec<Source> {
        Vec::new()
    }

    /// A version that was asked for has come. Says whether there is now work to do.
    fn receive(&mut self, _: Version, _: Datum) -> bool {
        false
    }

    /// Brings the host in line with its duties, and reports any change.
    fn reconcile(&mut self, ctx: &mut Context<Self>) {
        let inputs = self.work(ctx);
        self.holder().request(inputs);
        self.holder().report();
    }

    fn obey(&mut self, Orders { number, duties }: Orders, ctx: &mut Context<Self>) {
        let holder = self.holder();
        let is_valid = duties.list_outputs().all(|version| holder.setup.has(version));
        if is_valid && number > holder.acknowledged.orders {
            duties.free.iter().for_each(|version| _ = holder.memory.remove(version));
            holder.touched.extend(duties.free.iter().chain(&duties.discard));
            duties.discard.iter().for_each(|&version| holder.vault.discard(version));
            (holder.acknowledged.orders, holder.duties) = (number, duties);
            self.reconcile(ctx);
        }
    }

    fn answer(&mut self, Poll { round, known }: Poll, ctx: &mut Context<Self>) {
        self.holder().acknowledged.round = round;
        // An engine that has lost touch needs its own time to find out who has crashed.
        if known.is_none() {
            self.holder().reach.excuse();
        }
        let reported = &mut self.holder().reported;
        let of_this_life = known.filter(|known| known.incarnation == reported.stamp.incarnation);
        reported.since = of_this_life.map(|known| known.revision);
        self.holder().chase_transfers();
        self.reconcile(ctx);
        let holder = self.holder();
        if known == Some(holder.reported.stamp) {
            holder.node.send(ENGINE, Alive(holder.acknowledged));
        } else {
            holder.send_status(holder.reported.since);
        }
    }

    fn take(&mut self, delivery: Delivery, ctx: &mut Context<Self>) {
        let holder = self.holder();
        holder.reach.heard(holder.node.sender());
        match delivery {
            Delivery::Echo { version, ticket } => {
                let transfer = holder.transfers.get_mut(&version);
                transfer
                    .into_iter()
                    .for_each(|transfer| transfer.lost |= transfer.ticket == ticket);
            }
            Delivery::Data { version, datum } if holder.transfers.remove(&version).is_some() => {
                holder.save::<Self>(version, datum, ctx);
                if self.receive(version, datum) {
                    self.reconcile(ctx);
                } else {
                    self.holder().report();
                }
            }
            Delivery::Data { .. } => {}
        }
    }
}

impl Holder {
    pub fn new(node: &Node, setup: &Rc<Setup>) -> Self {
        let vault = Vault::open(node, setup);
        let stamp = Stamp { incarnation: node.random(), revision: 0 };
        let mut journal = Journal::default();
        for version in vault.versions() {
            journal.set(version, Copies { in_memory: false, saved: vault.newest(version) }, 0);
        }
        Self {
            node: node.clone(),
            setup: setup.clone(),
            attempt: None,
            memory: BTreeMap::new(),
            duties: Duties::default(),
            acknowledged: Acknowledged::default(),
            reported: Status { stamp, ..Status::default() },
            journal,
            touched: Vec::new(),
            vault,
            syncing: BTreeMap::new(),
            refused: BTreeSet::new(),
            transfers: BTreeMap::new(),
            tickets: 0,
            reach: Reach::default(),
        }
    }

    pub fn keep(&mut self, version: Version, datum: Datum) {
        self.memory.insert(version, datum);
        self.touched.push(version);
    }

    pub fn serve(&mut self, fetch: Fetch) {
        let reader = self.node.sender();
        match fetch {
            Fetch::Probe { version, ticket } => {
                self.node.send(reader, Delivery::Echo { version, ticket });
            }
            Fetch::Data { version, bytes } => {
                if let Some(&datum) = self.memory.get(&version) {
                    return self.node.send_bulk(reader, Delivery::Data { version, datum }, bytes);
                }
                if let Some(datum) = self.vault.restore(version) {
                    self.node.send_bulk(reader, Delivery::Data { version, datum }, bytes);
                }
                // If the checkpoint was corrupt, the engine must find another source.
                self.touched.push(version);
                self.report();
            }
        }
    }

    fn is_unsaved(&self, &(Source { version, .. }, generation): &(Source, u64)) -> bool {
        let written = self.syncing.get(&version).copied();
        written.max(self.vault.newest(version)) < Some(generation)
            && !self.refused.contains(&version)
    }

    fn save<H: Holding>(&mut self, version: Version, datum: Datum, ctx: &mut Context<H>) {
        let saves = &self.duties.save;
        let due = saves.binary_search_by_key(&version, |(source, _)| source.version).ok();
        let Some((_, generation)) = due.map(|at| saves[at]).filter(|save| self.is_unsaved(save))
        else {
            return;
        };
        if self.vault.write(version, generation, datum).is_err() {
            self.refused.insert(version);
        } else {
            self.syncing.insert(version, generation);
            self.node.after_sync(ctx, move |actor: &mut H, outcome, _| {
                let holder = actor.holder();
                holder.syncing.remove(&version);
                if outcome.is_ok() {
                    holder.vault.synced(version, generation);
                    holder.touched.push(version);
                    holder.report();
                }
            });
        }
    }

    /// Has one transfer under way for each of `inputs` and each unsaved version, and no other.
    fn request(&mut self, inputs: Vec<Source>) {
        let unsaved = self.duties.save.iter().filter(|save| self.is_unsaved(save));
        let sources = unsaved.map(|&(source, _)| source).chain(inputs);
        let wanted: BTreeMap<Version, Source> =
            sources.map(|source| (source.version, source)).collect();
        self.transfers.retain(|version, _| wanted.contains_key(version));
        for (version, source) in wanted {
            if self.transfers.get(&version).is_none_or(|old| old.source.host != source.host) {
                self.tickets += 1;
                self.reach.asked(source, &self.setup);
                self.transfers
                    .insert(version, Transfer { source, ticket: self.tickets, lost: false });
                self.node.send(source.host, Fetch::Data { version, bytes: source.bytes });
            }
        }
    }

    fn chase_transfers(&mut self) {
        self.refused.clear();
        self.transfers.retain(|_, transfer| !transfer.lost);
        for (&version, &Transfer { source, ticket, .. }) in &self.transfers {
            self.node.send(source.host, Fetch::Probe { version, ticket });
        }
        let awaited = self.transfers.values().map(|one| (one.source.host, one.source)).collect();
        self.reach.polled(&awaited, &self.setup);
        for (&host, &Source { version, .. }) in &self.reach.unreachable {
            // No transfer has this ticket.
            self.node.send(host, Fetch::Probe { version, ticket: 0 });
        }
    }

    fn report(&mut self) {
        let (old, unreachable) = (&mut self.reported, self.reach.unreachable_hosts());
        let mut is_news = (self.attempt, &unreachable) != (old.attempt, &old.unreachable);
        for version in mem::take(&mut self.touched) {
            let (in_memory, saved) =
                (self.memory.contains_key(&version), self.vault.newest(version));
            is_news |=
                self.journal.set(version, Copies { in_memory, saved }, old.stamp.revision + 1);
        }
        if is_news {
            old.stamp.revision += 1;
            (old.attempt, old.unreachable) = (self.attempt, unreachable);
            self.send_status(self.reported.since.max(self.journal.horizon()));
        }
    }

    fn send_status(&self, since: Option<u64>) {
        let holds_data = !self.journal.inventory.is_empty();
        let (changes, acknowledged) = (self.journal.changes(since), self.acknowledged);
        let status = Status { acknowledged, holds_data, since, changes, ..self.reported.clone() };
        self.node.send(ENGINE, status);
    }
}

/// Makes a [`Holding`] type an actor with a `boot` function, from an expression that builds it.
macro_rules! holding_actor {
    ($actor:ident, $new:expr) => {
        const _: () = {
            use std::rc::Rc;

            use shakedown_node::Node;
            use $crate::workflow::{
                Setup,
                messages::{Delivery, Fetch, Orders, Poll},
            };

            impl actix::Actor for $actor {
                type Context = actix::Context<Self>;
            }

            impl $actor {
                pub fn boot(node: &Node, setup: &Rc<Setup>) {
                    let listener = node.start($new(Holder::new(node, setup)));
                    listener
                        .accept::<Orders>()
                        .accept::<Poll>()
                        .accept::<Fetch>()
                        .accept::<Delivery>();
                }
            }

            $crate::shared::handlers!($actor {
                |actor, orders: Orders, ctx| actor.obey(orders, ctx);
                |actor, poll: Poll, ctx| actor.answer(poll, ctx);
                |actor, fetch: Fetch, _| actor.holder().serve(fetch);
                |actor, delivery: Delivery, ctx| actor.take(delivery, ctx);
            });
        };
    };
}
pub(super) use holding_actor;
