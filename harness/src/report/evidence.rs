//! The state of the cluster at the first violation.

use shakedown_faults::Span;

use crate::{
    Story,
    stream::one_line,
    world::{Phase, State},
};

/// The most hosts whose state a report lists. Those that spoke last are chosen.
const HOSTS_SHOWN: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    pub active_faults: Vec<String>,
    pub lead_up: Option<Story>,
    /// A name and a line of state for each.
    pub hosts: Vec<(&'static str, String)>,
    pub hosts_left_out: usize,
}

impl Evidence {
    /// Needs the story.
    pub fn gather(state: &State) -> Option<Self> {
        let narrator = state.stream.narrator.as_ref()?;
        let last_words = |host: usize| narrator.last_words.get(&state.names[host]);
        let mut hosts: Vec<usize> = (0..state.hosts.len()).collect();
        hosts.sort_by_key(|&host| {
            let is_struck = !state.hosts[host].under.is_empty();
            std::cmp::Reverse((is_struck, last_words(host).map(|(at, _)| *at)))
        });
        hosts.truncate(HOSTS_SHOWN);
        hosts.sort_unstable();
        let active =
            state.faults.iter().filter(|fault| fault.phase == Phase::Active && !fault.is_expired);
        Some(Self {
            active_faults: active.map(|fault| fault.words.clone()).collect(),
            lead_up: narrator.lead_up.clone(),
            hosts_left_out: state.hosts.len() - hosts.len(),
            hosts: (hosts.into_iter())
                .map(|host| (state.names[host].name(), condition(state, host, last_words(host))))
                .collect(),
        })
    }
}

fn condition(state: &State, host: usize, last_words: Option<&(Span, String)>) -> String {
    let (own, machine) = (&state.hosts[host], &state.machines[host]);
    let mut parts = vec![match own.down_since {
        Some(since) => format!("down since {}", Span::from_millis(since)),
        None if own.paused => "paused".into(),
        None => "up".into(),
    }];
    parts.extend(machine.roles.iter().map(|role| format!("@{role}")));
    match machine.timers.pending() {
        (1, Some(due)) => parts.push(format!("a timer at {}", Span::from_millis(due))),
        (count, Some(due)) => parts.push(format!("{count} timers from {}", Span::from_millis(due))),
        _ if own.is_down() => {}
        _ => parts.push("no node timer".into()),
    }
    let said = last_words
        .map_or(String::new(), |(at, words)| format!("; at {at}: {}", one_line(words.clone())));
    parts.join(", ") + &said
}
