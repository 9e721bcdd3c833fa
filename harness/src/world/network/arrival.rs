//! What becomes of a parcel when it is due.

use super::Parcel;
use crate::{EventKind, stream::Passage, world::State};

impl State {
    /// Whether nothing stands between the host and the parcels that are due on it.
    #[inline]
    pub fn is_clear(&self, host: usize) -> bool {
        let host = &self.hosts[host];
        host.under.is_empty() && host.backlog.is_empty() && !self.faults.cut_links()
    }

    /// Takes a parcel that is due. Gives it back if its host can handle it now.
    pub fn admit(&mut self, parcel: Parcel) -> Option<Parcel> {
        let cut = self.faults.sever(parcel.from as usize, parcel.to as usize);
        let host = &mut self.hosts[parcel.to as usize];
        let crashed = || host.under.iter().copied().find(|&fault| self.faults[fault].cuts_power());
        if let Some(fault) = cut.or_else(crashed) {
            self.lose(parcel.to, &parcel, fault);
        } else if host.paused {
            host.backlog.push_back(parcel);
        } else {
            return Some(parcel);
        }
        None
    }

    /// The machine that takes the parcel, of those that run under its receiver's name.
    #[inline]
    pub fn receiving_machine(&mut self, parcel: &Parcel) -> usize {
        let (from, to) = (parcel.from as usize, parcel.to as usize);
        let Some(twins) = &mut self.hosts[to].twins else { return to };
        let is_second =
            if from == to { twins.own.remove(&parcel.number) } else { twins.hears[from] };
        if is_second { twins.machine } else { to }
    }

    #[inline(always)]
    pub fn note_delivery(&mut self, parcel: &Parcel) {
        self.counts.delivered += 1;
        self.publish_passage(parcel, Passage::Delivered);
        self.check(parcel.type_number, &*parcel.payload, parcel.to as usize, Some(parcel.from));
        self.trigger_on_message(parcel, true);
    }

    pub fn lose(&mut self, host: u32, parcel: &Parcel, fault: usize) {
        self.counts.dropped += 1;
        self.publish_message(host, parcel, |message, faults| EventKind::Lost {
            message,
            cause: &faults[fault].label,
        });
    }
}
