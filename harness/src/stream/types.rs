//! The types of message and event that a run has met, numbered for quick lookup.

use std::{any::TypeId, sync::Arc};

use shakedown_node::backend::{Data, Decoder, Fingerprint, Payload, PayloadType};

use super::Prominence;

pub(crate) struct Type {
    pub id: TypeId,
    /// Empty until a value of the type is met, or an actor accepts it.
    pub name: Arc<str>,
    pub name_hash: u64,
    /// Only messages have one.
    pub decoder: Option<Decoder>,
    pub prominence: Option<Prominence>,
    pub variants_met: Vec<&'static str>,
}

#[derive(Default)]
pub(crate) struct Types {
    /// By number. A run has few types, so a scan beats a map.
    types: Vec<Type>,
    pub default_prominence: Prominence,
}

impl Types {
    #[inline]
    pub fn number(&mut self, id: TypeId) -> u32 {
        self.find(id).unwrap_or_else(|| self.add(id))
    }

    #[inline]
    pub fn find(&self, id: TypeId) -> Option<u32> {
        self.types.iter().position(|known| known.id == id).map(|number| number as u32)
    }

    #[cold]
    fn add(&mut self, id: TypeId) -> u32 {
        let (name, variants_met) = Default::default();

        self.types.push(Type {
            id,
            name,
            name_hash: 0,
            decoder: None,
            prominence: None,
            variants_met,
        });
        self.types.len() as u32 - 1
    }

    #[inline]
    pub fn get(&self, number: u32) -> &Type {
        &self.types[number as usize]
    }

    /// Whether a value of the type has been emitted or sent, or an actor accepts the type.
    pub fn is_known(&self, id: TypeId) -> bool {
        self.find(id).is_some_and(|number| !self.get(number).name.is_empty())
    }

    pub fn set_prominence(&mut self, id: TypeId, prominence: Prominence) {
        let number = self.number(id);
        self.types[number as usize].prominence = Some(prominence);
    }

    /// Gives the type's number and the hash of its name.
    #[inline(always)]
    pub fn meet_message(
        &mut self,
        id: TypeId,
        payload: &dyn Payload,
        variant: Option<&'static str>,
    ) -> (u32, u64) {
        let (number, name_hash) = match self.types.iter().zip(0..).find(|(known, _)| known.id == id)
        {
            Some((known, number)) if known.decoder.is_some() => (number, known.name_hash),
            _ => self.declare_message(payload.payload_type()),
        };
        self.meet_variant(number, variant);
        (number, name_hash)
    }

    #[cold]
    pub fn declare_message(&mut self, declared: PayloadType) -> (u32, u64) {
        let number = self.number(declared.id);
        let known = self.name(number, declared.name);
        known.decoder = Some(declared.decode);
        (number, known.name_hash)
    }

    pub fn meet_event(&mut self, event: &dyn Data, variant: Option<&'static str>) -> u32 {
        let number = self.number(event.type_id());
        self.name(number, || event.name());
        self.meet_variant(number, variant);
        number
    }

    /// The names of the types and variants met so far, of messages or of events.
    pub fn names(&self, messages: bool) -> Vec<&str> {
        (self.types.iter())
            .filter(|known| !known.name.is_empty() && (known.decoder.is_some() || !messages))
            .flat_map(|known| [&*known.name].into_iter().chain(known.variants_met.iter().copied()))
            .collect()
    }

    pub fn has_enums(&self) -> bool {
        self.types.iter().any(|known| known.decoder.is_some() && !known.variants_met.is_empty())
    }

    fn name(&mut self, number: u32, name: impl FnOnce() -> String) -> &mut Type {
        let known = &mut self.types[number as usize];
        if known.name.is_empty() {
            known.name = name().into();
            known.name_hash = Fingerprint::of(&known.name).hash;
        }
        known
    }

    #[inline]
    fn meet_variant(&mut self, number: u32, variant: Option<&'static str>) {
        if let Some(variant) = variant
            && let met = &mut self.types[number as usize].variants_met
            && !met.contains(&variant)
        {
            met.push(variant);
        }
    }
}
