//! A message's way onto its link.

use shakedown_faults::{Bandwidth, Seed};
use shakedown_node::{
    Host,
    backend::{Call, Fingerprint, Mixer, Payload},
};

use super::{LinkState, Parcel, topology::Route};
use crate::{
    property,
    stream::Passage,
    world::{Item, State},
};

/// As [`Fingerprint::size`] counts it.
const MAX_MESSAGE_SIZE: u64 = 64 << 20;
/// A host reaches itself without the network, in this many milliseconds.
const TO_ITSELF: u64 = 1;

impl State {
    #[inline(always)]
    pub fn send(
        &mut self,
        from: usize,
        to: Host,
        call: Call,
        payload: Box<dyn Payload>,
        bulk: u64,
    ) {
        let (id, Fingerprint { hash, variant, size }) = payload.summary();
        let (type_number, type_hash) = self.types.meet_message(id, &*payload, variant);
        if size > MAX_MESSAGE_SIZE {
            return self.halt_on_size(from, to, type_number);
        }
        if self.counts.sent >= self.rate_limiter.window_end && !self.renew_rate_window(type_number)
        {
            return;
        }
        let link = match self.hosts[from].links.to(to) {
            Some(place) => &mut self.links[place],
            None => match self.open_link(from, to, type_number) {
                Some(link) => link,
                None => return,
            },
        };
        let LinkState { to: receiver, route, name_hash, sent: number, .. } = *link;
        let draw = link.draws.take();
        link.sent += 1;

        let mut mark = Mixer::default();
        mark.word(name_hash.wrapping_add(number));
        mark.word(type_hash ^ hash);
        let (from, sent_at, mark) = (from as u32, self.now, mark.finish());

        let item = self.outbox.pack(receiver, move || Parcel {
            to: receiver,
            from,
            number,
            sent_at,
            mark,
            type_number,
            call,
            payload,
        });
        self.counts.sent += 1;
        if self.stream.is_watched()
            || self.faults.await_triggers()
            || self.faults.touch_messages()
            || self.topology.bandwidth(route).is_some()
        {
            return self.send_with_care(item, variant, route, draw, bulk);
        }
        self.stream.digest_passage(sent_at, Passage::Sent, mark);
        let due = if from == receiver {
            self.loop_back(from, number)
        } else {
            sent_at + self.topology.latency(route, draw)
        };

        self.outbox.enter(due, item);
    }

    #[inline(never)]
    fn send_with_care(
        &mut self,
        item: Box<Item>,
        variant: Option<&'static str>,
        route: Route,
        draw: Seed,
        bulk: u64,
    ) {
        let Some(parcel) = &item.parcel else { return };
        self.publish_passage(parcel, Passage::Sent);
        self.trigger_on_message(parcel, false);
        let bandwidth = self.topology.bandwidth(route);
        let leaves =
            self.now + bandwidth.map_or(0, |bandwidth| self.transmit(parcel, bandwidth, bulk));
        if parcel.from == parcel.to {
            let due = self.loop_back(parcel.from, parcel.number);
            return self.outbox.enter(due, item);
        }
        let name = &self.types.get(parcel.type_number).name;
        let strikes = self.faults.strikes(parcel, name, variant, draw);
        if strikes.is_empty() && !self.faults.cut_links() {
            self.outbox.enter(leaves + self.topology.latency(route, draw), item);
        } else if let Some(parcel) = self.outbox.unpack(item) {
            self.send_under_faults(parcel, strikes, leaves, route, draw);
        }
        self.faults.expire_exhausted(self.now);
    }

    /// When a host's message to itself is due. Of twins, the copy that sends it will get it.
    #[inline(never)]
    fn loop_back(&mut self, host: u32, number: u64) -> u64 {
        if let Some(twins) = &mut self.hosts[host as usize].twins
            && self.running == Some(twins.machine)
        {
            twins.own.insert(number);
        }
        self.now + TO_ITSELF
    }

    /// How many whole milliseconds pass until the link has carried the parcel's last byte.
    fn transmit(&mut self, parcel: &Parcel, bandwidth: Bandwidth, bulk: u64) -> u64 {
        let to = self.names[parcel.to as usize];
        let size = parcel.payload.encoded().map_or(0, |bytes| bytes.len() as u64);
        let place = self.hosts[parcel.from as usize].links.to(to).expect("opened in `send`");
        let link = &mut self.links[place];
        let takes = bandwidth.micros_for(size.saturating_add(bulk));
        link.busy_until = link.busy_until.max(self.now * 1000).saturating_add(takes);
        link.busy_until / 1000 - self.now
    }

    #[cold]
    fn halt_on_size(&mut self, from: usize, to: Host, type_number: u32) {
        let (sender, name) = (self.names[from], &self.types.get(type_number).name);
        let detail = format!("{sender} sent {name} to {to}: it is over the limit of 64 MiB");
        self.halt(property::UNSUPPORTED, Some(from), detail);
    }

    #[cold]
    fn open_link(&mut self, from: usize, to: Host, type_number: u32) -> Option<&mut LinkState> {
        let sender = self.names[from];
        let receiver = self.find_host(to).map_err(|error| error.message).and_then(|receiver| {
            if self.hosts[from].uses_sockets != self.hosts[receiver].uses_sockets {
                Err("socket hosts and actors' hosts cannot reach each other".to_owned())
            } else {
                Ok(receiver)
            }
        });
        let receiver = match receiver {
            Ok(receiver) => receiver,
            Err(why) => {
                let detail =
                    format!("{sender} sent {} to {to}: {why}", self.types.get(type_number).name);
                self.note_unknown_receiver(from, detail);
                return None;
            }
        };
        let link = LinkState {
            to: receiver as u32,
            route: self.topology.route(from, receiver),
            name_hash: Fingerprint::of(&(sender, to)).hash,
            draws: self.link_seed(from, receiver).branches(),
            sent: 0,
            busy_until: 0,
        };
        self.hosts[from].links.add(to, self.links.len());
        Some(self.links.push_mut(link))
    }

    pub(super) fn link_seed(&self, from: usize, to: usize) -> Seed {
        self.machines[from].seed.nth(self.machines[to].seed.bits())
    }
}
