//! What faults do to a message as it leaves: first its sender's, and then the network's.

use shakedown_faults::{Kind, Mode, Seed};

use super::{Parcel, topology::Route};
use crate::{EventKind, property, world::State};

impl State {
    #[inline(never)]
    pub(super) fn send_under_faults(
        &mut self,
        mut parcel: Parcel,
        mut strikes: Vec<(usize, Seed)>,
        leaves: u64,
        route: Route,
        draw: Seed,
    ) {
        let (from, to) = (parcel.from, parcel.to);
        let mut due = leaves + self.topology.latency(route, draw);
        let stage = |kind| match kind {
            Kind::Byzantine => 0,
            Kind::Loss => 1,
            Kind::Corrupt => 2,
            Kind::Delay => 3,
            _ => 4,
        };
        strikes.sort_by_key(|&(fault, _)| stage(self.faults[fault].spec.kind));
        let lies =
            strikes.partition_point(|&(fault, _)| self.faults[fault].spec.kind == Kind::Byzantine);
        let mut lost_to = None;
        for &(fault, _) in &strikes[..lies] {
            if self.faults[fault].spec.mode == Some(Mode::Silent) {
                self.faults[fault].effects += 1;
                lost_to.get_or_insert(fault);
            } else if lost_to.is_none() {
                self.lie(&mut parcel, fault);
            }
        }
        // Each fault that would have lost the message has acted, though the first is named.
        lost_to = lost_to.or(self.faults.sever(from as usize, to as usize));
        let mut held_back = 0;
        for &(fault, draw) in &strikes[lies..] {
            match self.faults[fault].spec.kind {
                Kind::Loss => lost_to = lost_to.or(Some(fault)),
                _ if lost_to.is_some() => continue,
                Kind::Corrupt => {
                    lost_to = (!self.corrupt(&mut parcel, fault, draw)).then_some(fault)
                }
                Kind::Delay => {
                    let by = self.faults[fault].spec.by.as_ref().expect("validated").draw(draw);
                    (due, held_back) = (due + by.millis(), held_back + by.millis());
                    self.faults[fault].last_due = self.faults[fault].last_due.max(due);
                    self.publish_message(from, &parcel, |message, faults| EventKind::Delayed {
                        message,
                        by,
                        cause: &faults[fault].label,
                    });
                }
                _ => {
                    let by = self.faults[fault].spec.by.as_ref();
                    let late = by.map_or(0, |by| by.draw(draw.named("by")).millis()).max(held_back);
                    let due = leaves + late + self.topology.latency(route, draw);
                    self.faults[fault].last_due = self.faults[fault].last_due.max(due);
                    self.duplicate(&parcel, fault, due);
                }
            }
            self.faults[fault].effects += 1;
        }
        match lost_to {
            Some(fault) => self.lose(from, &parcel, fault),
            None => self.outbox.post(due, parcel),
        }
    }

    fn duplicate(&mut self, parcel: &Parcel, fault: usize, due: u64) {
        let decode = parcel.payload.payload_type().decode;
        match parcel.payload.encoded().and_then(|bytes| decode(&bytes)) {
            Ok(payload) => {
                self.counts.duplicated += 1;
                self.publish_message(parcel.from, parcel, |message, faults| {
                    EventKind::Duplicated { message, cause: &faults[fault].label }
                });
                self.outbox.post(due, Parcel { payload, ..*parcel });
            }
            Err(error) => self.halt_on_encoding(parcel.from, parcel.type_number, &error),
        }
    }

    pub fn halt_on_encoding(&mut self, host: u32, type_number: u32, error: &std::io::Error) {
        let detail =
            format!("{} does not survive serde: {error}", self.types.get(type_number).name);
        self.halt(property::UNSUPPORTED, Some(host as usize), detail);
    }
}
