//! Messages and events with their types erased, and the one encoding that they all use.

use std::{
    any::{Any, TypeId, type_name},
    io,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::fingerprint::Fingerprint;

/// What can travel between hosts or be stored: any owned serde type.
pub trait Wire: Serialize + DeserializeOwned + 'static {}

impl<T: Serialize + DeserializeOwned + 'static> Wire for T {}

/// Encodes as MessagePack with field names, which holds everything that serde can express.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(64);
    encode_into(value, &mut bytes).map(|()| bytes)
}

fn encode_into<T: Serialize + ?Sized>(value: &T, bytes: &mut Vec<u8>) -> io::Result<()> {
    let serializer = rmp_serde::Serializer::new(bytes);
    value.serialize(&mut serializer.with_struct_map().with_human_readable()).map_err(invalid)
}

/// Decodes what [`encode`] wrote.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    T::deserialize(&mut rmp_serde::Deserializer::from_read_ref(bytes).with_human_readable())
        .map_err(invalid)
}

fn invalid(error: impl std::error::Error + Send + Sync + 'static) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
}

/// A serialisable value of any type.
pub trait Data: Any {
    /// The type's name without module paths, such as `Vote` or `Signed<Vote>`.
    fn name(&self) -> String;
    /// A hash of the value.
    fn fingerprint(&self) -> Fingerprint;
    /// The value as [`encode`] writes it.
    fn encoded(&self) -> io::Result<Vec<u8>>;
    /// Appends the same to `bytes`.
    fn encode_into(&self, bytes: &mut Vec<u8>) -> io::Result<()>;
}

impl<T: Serialize + 'static> Data for T {
    fn name(&self) -> String {
        short_name::<T>()
    }

    #[inline]
    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(self)
    }

    fn encoded(&self) -> io::Result<Vec<u8>> {
        encode(self)
    }

    fn encode_into(&self, bytes: &mut Vec<u8>) -> io::Result<()> {
        encode_into(self, bytes)
    }
}

/// A message of any type.
pub trait Payload: Data {
    /// The message's type.
    fn payload_type(&self) -> PayloadType;
    /// The type's identity and the fingerprint, in one call.
    fn summary(&self) -> (TypeId, Fingerprint);
}

impl<T: Wire> Payload for T {
    fn payload_type(&self) -> PayloadType {
        PayloadType::of::<T>()
    }

    fn summary(&self) -> (TypeId, Fingerprint) {
        (TypeId::of::<T>(), Fingerprint::of(self))
    }
}

/// Turns bytes into a message of one type.
pub type Decoder = fn(&[u8]) -> io::Result<Box<dyn Payload>>;

/// A type of message.
#[derive(Clone, Copy)]
pub struct PayloadType {
    /// Its identity within this program.
    pub id: TypeId,
    /// Gives its name without module paths.
    pub name: fn() -> String,
    /// Decodes it.
    pub decode: Decoder,
}

impl PayloadType {
    /// The type `T`.
    pub fn of<T: Wire>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            name: short_name::<T>,
            decode: |bytes| Ok(Box::new(decode::<T>(bytes)?)),
        }
    }
}

pub(crate) fn short_name<T: ?Sized>() -> String {
    type_name::<T>()
        .split_inclusive(['<', '>', ',', '(', ')', '[', ']', '&', ' '])
        .map(|path| path.rsplit("::").next().unwrap_or(path))
        .collect()
}
