//! Stable storage as the protocols' papers assume it. A host waits for a failing disk to recover,
//! and does not start while it cannot read its state.

use std::io;

use actix::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use shakedown::Node;
use shakedown_actors::shared::Commit;

/// What was saved under `key`, or the default on a new disk.
pub fn load<T: DeserializeOwned + Default>(node: &Node, key: &str) -> io::Result<T> {
    Ok(node.disk().read(key)?.unwrap_or_default())
}

/// Writes `state` and calls `then` once it is synced. Like a thread in `fsync`, the actor does
/// nothing else meanwhile.
pub fn save<A: Actor<Context = Context<A>>>(
    node: &Node,
    ctx: &mut Context<A>,
    key: &str,
    state: &impl Serialize,
    then: impl FnOnce(&mut A) + 'static,
) {
    Commit::on(node).put(key, state).then(ctx, |actor, _| then(actor));
}
