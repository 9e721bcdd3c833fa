//! The checker against brute force, and on long histories.

use rand::RngExt;
use shakedown_faults::{Generator, Seed};

use super::{
    DEFAULT_BUDGET, Entry, Finding, History, KeyValue, KeyValueOperation, Model, Place, Register,
    RegisterOperation, RegisterOutput, model::Output,
};

/// What clients of a correct service record.
struct Workload<M: Model> {
    operations: usize,
    clients: usize,
    /// One operation in this many times out, and as many fail.
    timeout_odds: u32,
    draw: fn(&mut Generator) -> M::Operation,
}

enum Client<M: Model> {
    Idle,
    Called(usize),
    Served(usize, Output<M>),
}

impl<M: Model + Default> Workload<M> {
    fn run(&self, rng: &mut Generator) -> History<M::Operation> {
        let (mut history, place) = (History::new(), Place::Line(0));
        let mut service = std::collections::BTreeMap::<_, M>::new();
        let mut serve = |entry: &Entry<M::Operation>| {
            service.entry(M::key(&entry.operation)).or_default().apply(&entry.operation)
        };
        let mut clients: Vec<Client<M>> = (0..self.clients).map(|_| Client::Idle).collect();
        let mut late = Vec::new();
        while history.len() < self.operations {
            if let Some(number) = late.pop_if(|_| rng.random_ratio(1, 8)) {
                serve(&history.entries[number]);
            }
            let client = &mut clients[rng.random_range(0..self.clients)];
            let unlucky = rng.random_ratio(1, self.timeout_odds);
            *client = match std::mem::replace(client, Client::Idle) {
                Client::Idle => Client::Called(history.invoke("c".into(), (self.draw)(rng), place)),
                Client::Called(number) if !unlucky => {
                    Client::Served(number, serve(&history.entries[number]))
                }
                Client::Called(number) => {
                    if rng.random() {
                        history.fail(number)
                    } else {
                        late.push(number)
                    }
                    Client::Idle
                }
                Client::Served(number, output) => {
                    history.complete(number, output, place);
                    Client::Idle
                }
            };
        }
        history
    }
}

/// The definition: some order of the completed operations and any of the others fits the model.
fn by_brute_force<M: Model>(states: &[(Option<String>, M)], left: &[&Entry<M::Operation>]) -> bool {
    left.iter().all(|entry| entry.returned.is_none())
        || (0..left.len()).any(|next| {
            let (mut states, mut left) = (states.to_vec(), left.to_vec());
            let entry = left.remove(next);
            let returns = left.iter().filter_map(|other| other.returned.as_ref());
            let in_time = returns.map(|(at, _)| at.order).all(|at| at > entry.called.order);
            let key = M::key(&entry.operation);
            let (_, state) = states.iter_mut().find(|(own, _)| *own == key).unwrap();
            let output = state.apply(&entry.operation);
            in_time
                && entry.output().is_none_or(|seen| *seen == output)
                && by_brute_force(&states, &left)
        })
}

fn agrees_with_brute_force<M: Model + Default>(
    draw: fn(&mut Generator) -> M::Operation,
    spoil: fn(&mut Output<M>, &mut Generator),
) {
    let mut verdicts = [0, 0];
    for seed in 0..2000 {
        let rng = &mut Seed::new(seed).generator();
        let (clients, timeout_odds) = (rng.random_range(1..=4), rng.random_range(2..8));
        let mut history = Workload::<M> { operations: 8, clients, timeout_odds, draw }.run(rng);
        for (_, output) in history.entries.iter_mut().filter_map(|entry| entry.returned.as_mut()) {
            if rng.random() {
                spoil(output, rng);
            }
        }
        let entries: Vec<_> = history.entries.iter().filter(|entry| !entry.failed).collect();
        let states: Vec<_> =
            entries.iter().map(|entry| (M::key(&entry.operation), M::default())).collect();
        let expected = by_brute_force(&states, &entries);
        match history.check(&M::default(), DEFAULT_BUDGET).0 {
            Finding::Linearizable => assert!(expected, "seed {seed} passes wrongly"),
            Finding::Conflict(conflict) => assert!(!expected, "seed {seed}: {conflict}"),
            Finding::OutOfBudget | Finding::OutOfMemory => panic!("seed {seed} is undecided"),
        }
        verdicts[usize::from(expected)] += 1;
    }
    assert!(verdicts.iter().all(|&count| count > 300), "too one-sided: {verdicts:?}");
}

fn on_a_register(rng: &mut Generator) -> RegisterOperation<u64> {
    match rng.random_range(0..3) {
        0 => RegisterOperation::Read,
        1 => RegisterOperation::Write(rng.random_range(0..3)),
        _ => RegisterOperation::CompareAndSet(rng.random_range(0..3), rng.random_range(0..3)),
    }
}

#[test]
fn a_register_is_judged_as_by_brute_force() {
    agrees_with_brute_force::<Register<u64>>(on_a_register, |output, rng| match output {
        RegisterOutput::Value(value) => *value = rng.random_range(0..3),
        RegisterOutput::Mismatch => *output = RegisterOutput::Written,
        RegisterOutput::Written => {}
    });
}

#[test]
fn a_key_value_store_is_judged_as_by_brute_force() {
    let draw = |rng: &mut Generator| {
        let [key, text] = [5, 2].map(|odds| if rng.random_ratio(1, odds) { "a" } else { "b" });
        match rng.random_range(0..5) {
            0 | 1 => KeyValueOperation::Get(key.into()),
            2 => KeyValueOperation::Put(key.into(), text.into()),
            _ => KeyValueOperation::Append(key.into(), text.into()),
        }
    };
    agrees_with_brute_force::<KeyValue>(draw, |output, rng| {
        if let Some(text) = output {
            *text = ["", "a", "b", "ab", "ba", "bb"][rng.random_range(0..6)].into();
        }
    });
}

fn long_history() -> History<RegisterOperation<u64>> {
    let workload = Workload::<Register<u64>> {
        operations: 100_000,
        clients: 5,
        timeout_odds: 1000,
        draw: on_a_register,
    };
    workload.run(&mut Seed::new(0).generator())
}

#[test]
fn a_hundred_thousand_operations_pass_or_run_out_of_budget() {
    let history = long_history();
    assert!(matches!(history.check(&Register(0), DEFAULT_BUDGET).0, Finding::Linearizable));
    let (finding, steps) = history.check(&Register(0), 1000);
    assert!(matches!(finding, Finding::OutOfBudget));
    assert!((1000..1100).contains(&steps), "{steps}");
}

#[test]
fn one_bad_read_among_a_hundred_thousand_operations_is_shown_in_a_few_lines() {
    let mut history = long_history();
    let outputs = history.entries[1000..].iter_mut().filter_map(|entry| entry.returned.as_mut());
    let mut reads = outputs.filter(|(_, output)| matches!(output, RegisterOutput::Value(_)));
    reads.next().unwrap().1 = RegisterOutput::Value(7);
    let Finding::Conflict(conflict) = history.check(&Register(0), DEFAULT_BUDGET).0 else {
        panic!("no conflict is found");
    };
    let text = conflict.to_string();
    assert!(text.contains("read return 7") && text.lines().count() <= 10, "{text}");
}

#[test]
fn appends_cost_the_same_however_long_the_text_has_grown() {
    let (mut history, place) = (History::new(), Place::Line(0));
    let mut perform = |operation, output| {
        let number = history.invoke("c".into(), operation, place);
        history.complete(number, output, place);
    };
    (0..30_000).for_each(|_| perform(KeyValueOperation::Append("k".into(), "ab".into()), None));
    perform(KeyValueOperation::Get("k".into()), Some("ab".repeat(30_000)));
    let (finding, steps) = history.check(&KeyValue::default(), DEFAULT_BUDGET);
    assert!(matches!(finding, Finding::Linearizable) && steps < 20 * 30_000, "{steps}");
}

#[test]
fn a_key_that_fills_the_memory_is_given_up_whatever_the_budget() {
    let (mut history, place) = (History::new(), Place::Line(0));
    let read_wrongly = |history: &mut History<_>, key: &str| {
        let number = history.invoke("c".into(), KeyValueOperation::Get(key.into()), place);
        history.complete(number, Some("never written".into()), place);
        history.check_within(&KeyValue::default(), u64::MAX, 1 << 20).0
    };
    for text in 0..20 {
        history.invoke("c".into(), KeyValueOperation::Append("a".into(), text.to_string()), place);
    }
    assert!(matches!(read_wrongly(&mut history, "a"), Finding::OutOfMemory));
    assert!(matches!(read_wrongly(&mut history, "b"), Finding::Conflict(_)));
}
