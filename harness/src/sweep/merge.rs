//! Joining the shards of a sweep.

use std::path::Path;

use shakedown_faults::InputError;

use super::{
    Results,
    journal::{Journal, Rows},
    plan::Plan,
    publish::publish,
};
use crate::{
    Shard,
    batch::{Folder, Work, gather},
};

/// Joins the folders of a sweep's shards into `folder`, which ends as if one process had done all
/// the runs. An error names each shard that is missing, repeated, unfinished or foreign.
pub fn merge(
    shards: impl IntoIterator<Item: AsRef<Path>>,
    folder: impl AsRef<Path>,
) -> Result<Results, InputError> {
    let shards = gather(shards)?;
    let (first, manifest) = &shards[0];
    if manifest.work != Work::Sweep {
        return Err(InputError::new(format!("{} holds a search, not a sweep", first.display())));
    }
    let plan = Plan::read(first, manifest)?;
    let mut journals: Vec<Rows> =
        shards.iter().map(|(path, manifest)| Rows::new(path, &plan, manifest.shard)).collect();
    // A damaged shard is refused before anything is written.
    journals.iter().cloned().flatten().try_for_each(|row| row.map(drop))?;

    let mut whole = plan.manifest(Shard::WHOLE);
    whole.version.clone_from(&manifest.version);
    let mut folder = Folder::claim(folder.as_ref(), whole.clone())?;
    folder.manifest = whole;
    let mut journal = Journal::open(&folder.path, &plan, Shard::WHOLE)?;
    let resumed = journal.len();
    let mut earlier = Rows::new(&folder.path, &plan, Shard::WHOLE).take(resumed as usize);
    for run in 0..plan.runs() {
        let shard = (run % manifest.shard.count()) as usize;
        let row = journals[shard].next().expect("a shard has every run of its turn")?;
        match earlier.next().transpose()? {
            None => journal.append(&row)?,
            Some(kept) if kept == row => {}
            Some(_) => {
                let why = "holds other results for the same runs; choose another folder";
                return Err(InputError::new(format!("{} {why}", folder.path.display())));
            }
        }
    }
    let runs = journal.close()?;
    publish(&mut folder, &plan, Results { runs, resumed, planned: runs, ..Results::default() })
}
