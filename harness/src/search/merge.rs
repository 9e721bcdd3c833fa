//! Joining the shards of a search.

use std::path::{self, Path};

use shakedown_faults::InputError;

use super::{Findings, store};
use crate::{
    Shard,
    batch::{Folder, Manifest, Work, gather},
    output::{is_draft, unwritable},
};

/// Joins the folders of a search's shards in `out`, with the findings of the search as a whole.
/// The error names every shard that is missing, repeated, unfinished or of another search.
pub fn merge(
    shards: impl IntoIterator<Item: AsRef<Path>>,
    out: impl AsRef<Path>,
) -> Result<Findings, InputError> {
    let (shards, out) = (gather(shards)?, out.as_ref());
    let mut parts = shards.iter().map(|(folder, manifest)| read(folder, manifest));
    let mut merged = parts.next().expect("there is a shard")?;
    for part in parts {
        let part = part?;
        merged.tally.absorb(part.tally);
        merged.failures.extend(part.failures);
        merged.stale.extend(part.stale);
    }
    merged.failures.sort_by(|a, b| (&a.property, a.found_at).cmp(&(&b.property, b.found_at)));
    merged.failures.dedup_by(|later, first| later.property == first.property);

    let manifest = Manifest::new(Work::Search, &shards[0].1.experiment, Shard::WHOLE);
    let mut folder = Folder::claim(out, manifest)?;
    let out = path::absolute(out).map_err(|error| unwritable(out, &error))?;
    for file in merged.failures.iter_mut().filter_map(|failure| failure.file.as_mut()) {
        let (from, to) = (file.with_file_name(""), out.join(folder_name(file)));
        // The scenario is copied last, so a directory that has one is complete and stays unchanged.
        if !to.join(store::SCENARIO).exists() {
            let mut paths = store::entries(&from)?;
            paths.retain(|path| {
                !path.ends_with(store::SCENARIO) && !path.file_name().is_some_and(is_draft)
            });
            for path in paths.iter().chain([&*file]) {
                store::copy(path, &to.join(path.file_name().unwrap_or_default()))?;
            }
        }
        *file = to.join(store::SCENARIO);
    }
    merged.conclude(merged.failures.is_empty());
    folder.manifest.notes = serde_json::to_value(&merged).map_err(InputError::new)?;
    folder.finish()?;
    Ok(merged)
}

/// A shard's findings, with its files where they are now, since it may have run on another machine.
fn read(folder: &Path, manifest: &Manifest) -> Result<Findings, InputError> {
    let refuse = |why: &dyn std::fmt::Display| InputError::new(why).at(folder.display());
    if manifest.work != Work::Search {
        return Err(refuse(&"it holds a sweep, not a search"));
    }
    let mut findings: Findings =
        serde_json::from_value(manifest.notes.clone()).map_err(|error| refuse(&error))?;
    for file in findings.failures.iter_mut().filter_map(|failure| failure.file.as_mut()) {
        *file = folder.join(folder_name(file)).join(store::SCENARIO);
    }
    Ok(findings)
}

/// The name of a failure's own folder, from a path that any platform may have written.
fn folder_name(file: &Path) -> String {
    let name = file.to_string_lossy().rsplit(['/', '\\']).nth(1).unwrap_or_default().to_owned();
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
