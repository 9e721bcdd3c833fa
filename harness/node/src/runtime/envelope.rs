//! A message as a transport carries it: the format's mark, the header's length, the header, and
//! the content.

use std::{any::Any, io};

use crate::{
    Host, Node,
    backend::{Call, Payload, Refusal, decode, encode},
};

/// Ends in the format's version.
const MARK: &[u8] = b"shk\x01";

/// The most messages from other hosts that wait for one actor, as they do during `ctx.wait`.
const INBOX_CAPACITY: usize = 1024;

/// The name of the content's type, and its part in a request.
type Header = (String, Call);

pub(super) fn seal(call: Call, payload: &dyn Payload) -> io::Result<Vec<u8>> {
    let header = encode::<Header>(&(payload.name(), call))?;
    let length = u16::try_from(header.len()).map_err(io::Error::other)?;
    Ok([MARK, &length.to_le_bytes(), &header, &payload.encoded()?].concat())
}

/// Drops what it cannot deliver, with a warning, so that no peer's mistake stops this host.
pub(super) fn deliver(node: &Node, from: Host, message: &[u8]) {
    if let Err(why) = open(node, from, message) {
        tracing::warn!(host = %node.host(), "dropped a message from {from}: {why}");
    }
}

fn open(node: &Node, from: Host, message: &[u8]) -> Result<(), String> {
    let ((name, call), content) = split(message).ok_or("it is not in format 1")?;
    let unwanted = || format!("no actor accepts {name:?}");
    let Some(decoder) = node.decoder(&name, call) else {
        // A reply may come after its request has timed out.
        return if matches!(call, Call::Reply(_)) { Ok(()) } else { Err(unwanted()) };
    };
    let payload = decoder(content).map_err(|error| format!("it is no {name:?}: {error}"))?;
    let payload: Box<dyn Any> = payload;
    let label = node.label(from, call, (*payload).type_id()).map_err(|refusal| match refusal {
        Refusal::NoHandler => unwanted(),
        Refusal::Stopped => format!("the actor for {name:?} has stopped"),
    })?;
    // The transport keeps being read, because the actor may be waiting for a reply.
    if from != node.host() && node.count_queued_messages(&label) >= INBOX_CAPACITY {
        return Err(format!("the inbox for {name:?} is at its limit of {INBOX_CAPACITY} messages"));
    }
    node.post(&label, payload);
    Ok(())
}

fn split(message: &[u8]) -> Option<(Header, &[u8])> {
    let (length, rest) = message.strip_prefix(MARK)?.split_first_chunk()?;
    let (header, content) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
    Some((decode(header).ok()?, content))
}
