//! Explaining a fault that never acted: a misspelt name, or a scenario that misses its mark.

use shakedown_faults::{InputError, Kind, Mode, Span, Trigger};

use super::{Injected, Phase};
use crate::world::State;

/// How alike an unknown name and a known one must be for an optional fault to count as misspelt.
const SLIP: f64 = 0.75;

impl State {
    /// Refuses a name that nothing in the whole run had. Only a run can show which exist, since
    /// actors may accept messages, emit events and take roles at any time.
    pub fn check_names(&self, fault: &Injected) -> Result<(), InputError> {
        let spec = &fault.spec;
        let check =
            |what: &str, name: Option<&str>, known: Vec<&str>, certain: bool, keys: &[&str]| {
                let Some(name) = name.filter(|name| !known.contains(name)) else { return Ok(()) };
                let is_slip = |known: &&str| {
                    strsim::normalized_damerau_levenshtein(
                        &name.to_lowercase(),
                        &known.to_lowercase(),
                    ) >= SLIP
                };
                if !certain && !known.iter().any(is_slip) {
                    return Ok(());
                }
                Err(keys.iter().rfold(InputError::unknown(what, name, known), InputError::under))
            };
        // A variant, an event or a role may exist though this run never came to it.
        let required = !spec.may_be_idle() && fault.effects == 0;
        let messages = self.types.names(true);
        // Another fault may have kept a type of message from being accepted or sent.
        let is_undisturbed = self.faults.iter().all(|other| other.effects == 0);
        let all_messages_known = required || (is_undisturbed && !self.types.has_enums());
        check(
            "message",
            spec.message.as_deref(),
            messages.clone(),
            all_messages_known,
            &["message"],
        )?;
        if let Some(trigger) = &spec.when {
            let events = [self.types.names(false), Trigger::BUILT_IN.to_vec()].concat();
            check(
                "message",
                trigger.message.as_deref(),
                messages,
                all_messages_known,
                &["when", "message"],
            )?;
            check("event", trigger.event.as_deref(), events, false, &["when", "event"])?;
        }
        if fault.matched == 0 && !fault.fields_met.is_empty() {
            let fields = fault.fields_met.iter().map(String::as_str).collect();
            check("field", spec.field.as_deref(), fields, required, &["field"])?;
        }
        for (keys, selector) in spec.selectors() {
            for role in selector.roles() {
                let fixed = self.roster.groups().keys().filter_map(|group| group.strip_prefix('@'));
                let met = self.roles_met.iter().map(String::as_str);
                let ends = spec.when.iter().flat_map(|_| Trigger::ENDS);
                // The fault may have acted through another of its hosts.
                let certain = spec.optional != Some(true);
                check("role", Some(role), fixed.chain(met).chain(ends).collect(), certain, keys)?;
            }
        }
        Ok(())
    }

    pub fn why_idle(&self, fault: &Injected) -> String {
        let spec = &fault.spec;
        let why = match (spec.kind, fault.phase) {
            _ if spec.when.is_some() && fault.trigger_ends.is_none() => {
                format!("its trigger matched {} times and never fired", fault.triggered)
            }
            (_, Phase::Waiting) if spec.at.is_none() && spec.when.is_none() => {
                "no host took its role".into()
            }
            (_, Phase::Waiting) => "the run ended before it started".into(),
            _ if fault.hosts.is_empty() => {
                format!("no host was among its hosts at {}", Span::from_millis(fault.from))
            }
            _ if !fault.acts_on_sockets()
                && fault.hosts.iter().all(|&host| self.hosts[host].uses_sockets) =>
            {
                format!("`{}` does not act on socket hosts", spec.kind)
            }
            (Kind::Pause | Kind::Slow | Kind::Clock, _) => "its hosts were down throughout".into(),
            (Kind::Churn | Kind::Trace, _) => "no failure fell within its time".into(),
            (Kind::Disk, _) if spec.mode == Some(Mode::Torn) => {
                "no crash met an unsynced write".into()
            }
            (Kind::Disk, _) if spec.mode == Some(Mode::Wipe) => "its disks were empty".into(),
            (Kind::Disk, _) => "it struck no disk operation".into(),
            _ if fault.matched > 0 => {
                format!("it changed none of the {} messages that it met", fault.matched)
            }
            _ => "it met no message".into(),
        };
        format!("`{spec}` never acted: {why}; correct it, or mark it `optional`")
    }
}
