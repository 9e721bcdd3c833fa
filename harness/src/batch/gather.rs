//! Whether several folders make up one experiment.

use std::path::{Path, PathBuf};

use shakedown_faults::InputError;

use super::Manifest;

/// Puts the shards of one experiment in order. The error names every folder that is foreign,
/// repeated or unfinished, and every shard that is missing.
pub(crate) fn gather(
    folders: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<Vec<(PathBuf, Manifest)>, InputError> {
    let mut problems = Vec::new();
    let mut kinds: Vec<Vec<(PathBuf, Manifest)>> = Vec::new();
    for folder in folders {
        let folder = folder.as_ref();
        let Ok(manifest) = Manifest::read(folder).map_err(|error| problems.push(error.to_string()))
        else {
            continue;
        };
        match kinds.iter_mut().find(|kind| foreignness(&manifest, &kind[0].1).is_none()) {
            Some(kind) => kind.push((folder.to_owned(), manifest)),
            None => kinds.push(vec![(folder.to_owned(), manifest)]),
        }
    }
    // The experiment is the one that most folders hold.
    kinds.sort_by_key(|kind| std::cmp::Reverse(kind.len()));
    let mut kinds = kinds.into_iter();
    let mut shards = kinds.next().unwrap_or_default();
    shards.sort_by_key(|(_, manifest)| manifest.shard.index());
    for (folder, manifest) in kinds.flatten() {
        let why = foreignness(&manifest, &shards[0].1).expect("of another kind");
        problems.push(format!("{} is foreign: {why}", folder.display()));
    }
    problems.extend(gaps(&shards));
    match problems.as_slice() {
        [] if shards.is_empty() => Err(InputError::new("there are no folders to merge")),
        [] => Ok(shards),
        _ => Err(InputError::new(format!("cannot merge:\n  {}", problems.join("\n  ")))),
    }
}

fn foreignness(found: &Manifest, wanted: &Manifest) -> Option<String> {
    let (shard, count) = (found.shard, wanted.shard.count());
    let split = || format!("it is shard {shard}, not one of {count}");
    found.difference(wanted).or_else(|| (shard.count() != count).then(split))
}

/// What keeps these shards, which are in order, from being the whole experiment once.
fn gaps(shards: &[(PathBuf, Manifest)]) -> Vec<String> {
    let Some(count) = shards.first().map(|(_, manifest)| manifest.shard.count()) else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for same in shards.chunk_by(|a, b| a.1.shard == b.1.shard).filter(|same| same.len() > 1) {
        let folders: Vec<_> = same.iter().map(|(folder, _)| folder.to_string_lossy()).collect();
        problems.push(format!("shard {} is repeated: {}", same[0].1.shard, folders.join(", ")));
    }
    for (folder, Manifest { shard, .. }) in shards.iter().filter(|(_, shard)| !shard.finished) {
        let folder = folder.display();
        problems.push(format!("shard {shard} in {folder} is unfinished; run it again"));
    }
    let is_missing = |index: &u64| {
        shards.binary_search_by_key(index, |(_, manifest)| manifest.shard.index()).is_err()
    };
    let missing: Vec<u64> = (0..count).filter(is_missing).collect();
    problems.extend(missing.chunk_by(|a, b| a + 1 == *b).map(|stretch| match stretch {
        [first, .., last] => format!("shards {first}/{count} to {last}/{count} are missing"),
        _ => format!("shard {}/{count} is missing", stretch[0]),
    }));
    problems
}
