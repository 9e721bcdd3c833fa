//! What is known of a scenario without running it.

use std::{collections::BTreeMap, fs::File, io, path::Path};

use digest_io::IoWrapper;
use sha2::{Digest, Sha256};
use shakedown_faults::{InputError, Span, Trigger};

use super::{Expectations, Scenario};
use crate::{Catalog, Options, Sim, files::Parsed, output::unreadable};

pub(crate) struct Outline {
    pub metrics: Vec<String>,
    pub duration: Span,
}

/// The SHA-256 of each file that scenarios read, by the path that they give it.
pub(crate) type Inputs = BTreeMap<String, String>;

impl Scenario {
    /// Checks all that can be checked before a run starts, and adds the files read to `inputs`.
    pub(crate) fn outline(
        &self,
        catalog: &Catalog,
        inputs: &mut Inputs,
        parsed: &Parsed,
    ) -> Result<Outline, InputError> {
        let mut sim = Sim::with(Options::bare(self.seed)).sharing(parsed);
        sim.dismiss();
        let mut check = || {
            self.set_up(catalog, &mut sim)?;
            Expectations::read(&self.expect, &sim).map_err(|error| error.under("expect"))?;
            let files = sim.input_files();
            sim.start()?;
            sim.dismiss();
            self.check_roles(&mut sim)?;
            Ok(files)
        };
        for file in check().map_err(|error| self.locate(error))? {
            let (name, path) =
                (file.to_string_lossy().into_owned(), self.source.folder.join(&file));
            if !inputs.contains_key(&name) && path.is_file() {
                inputs.insert(name, sha256(&path).map_err(|error| unreadable(&path, &error))?);
            }
        }
        Ok(Outline { metrics: sim.metric_names(), duration: sim.end() })
    }

    /// Refuses a role that a fault must strike, and that the system neither declares nor gives a
    /// host in this run. A sweep or a search excuses single runs, and so would never refuse it.
    fn check_roles(&self, sim: &mut Sim) -> Result<(), InputError> {
        const PARTS: u64 = 20;
        let unknown = |sim: &Sim| {
            let known = sim.role_names();
            let mut faults = self.faults.iter().enumerate();
            faults.find_map(|(number, fault)| {
                let mut selectors = fault.selectors().filter(|_| fault.optional != Some(true));
                selectors.find_map(|(keys, selector)| {
                    let mut roles = selector.roles().filter(|role| !Trigger::ENDS.contains(role));
                    let role = roles.find(|role| !known.contains(&format!("@{role}")))?;
                    let error = InputError::unknown("role", &format!("@{role}"), &known);
                    Some(keys.iter().rfold(error, InputError::under).under(number).under("fault"))
                })
            })
        };
        for part in 1..=PARTS {
            if unknown(sim).is_none() {
                break;
            }
            sim.advance(Span::from_millis(sim.end().millis() * part / PARTS), None)?;
        }
        // A run that a panic cut short shows nothing of its roles.
        unknown(sim).filter(|_| !sim.is_over()).map_or(Ok(()), Err)
    }

    /// The first of `inputs` that is no longer what it was.
    pub(crate) fn changed_input<'a>(&self, inputs: &'a Inputs) -> Option<&'a String> {
        let digest = |name: &String| sha256(&self.source.folder.join(name)).ok();
        inputs.keys().find(|name| digest(name).as_ref() != inputs.get(*name))
    }
}

fn sha256(path: &Path) -> io::Result<String> {
    let mut hasher = IoWrapper(Sha256::new());
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hasher.0.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
