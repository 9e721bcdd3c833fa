//! Recording operations in a simulation, and the verdicts on them.

use std::time::Duration;

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use shakedown::{
    Engine, Fault, Node, Options, Report, Sim, Verdict,
    history::{Model, Operation, Register, RegisterOperation, RegisterOutput},
};

#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "RegisterOutput<u64>")]
struct Request(RegisterOperation<u64>);

/// Keeps its value in memory, and so loses it in a crash.
struct Server(Register<u64>);

impl Actor for Server {
    type Context = Context<Self>;
}

impl Handler<Request> for Server {
    type Result = MessageResult<Request>;

    fn handle(&mut self, Request(operation): Request, _: &mut Context<Self>) -> Self::Result {
        MessageResult(self.0.apply(&operation))
    }
}

/// Writes 1 at once, and reads a second later.
async fn client(node: Node, timeout_is_failure: bool) {
    for operation in [RegisterOperation::Write(1), RegisterOperation::Read] {
        let pending = node.invoke(operation);
        match node.ask("server", Request(operation), Duration::from_millis(100)).await {
            Ok(output) => pending.complete(output),
            Err(_) if timeout_is_failure => pending.fail(),
            Err(_) => drop(pending),
        }
        node.sleep(Duration::from_secs(1)).await;
    }
}

fn cluster(engine: Engine, timeout_is_failure: bool) -> Sim {
    let mut sim = Sim::with(Options::default().on(engine));
    sim.duration("2s");
    sim.host("server", |node| node.start(Server(Register(0))).accept::<Request>());
    sim.host("client", move |node| tokio::task::spawn_local(client(node, timeout_is_failure)));
    sim
}

fn run(fault: &Fault, timeout_is_failure: bool) -> Report {
    let [fast, reference] = Engine::ALL.map(|engine| {
        let mut sim = cluster(engine, timeout_is_failure);
        sim.inject(fault.clone());
        sim.linearizable("linearizable", Register(0_u64));
        sim.try_run().unwrap()
    });
    assert_eq!(fast.digest, reference.digest);
    fast
}

fn lost_answer() -> Fault {
    Fault::partition("server").one_way().lasting("500ms")
}

#[test]
fn a_write_that_times_out_may_be_read_later_or_never() {
    assert_eq!(run(&lost_answer(), false).verdict, Verdict::Pass);
    assert_eq!(run(&Fault::partition("server").lasting("500ms"), false).verdict, Verdict::Pass);
}

#[test]
fn a_write_that_is_said_to_have_failed_may_not_be_read() {
    let report = run(&lost_answer(), true);
    assert!(report.failure().unwrap().detail.contains("read: 1, but the model gives 0"));
}

#[test]
fn a_lost_write_is_shown_with_the_read_that_missed_it() {
    let report = run(&Fault::crash("server").at("500ms").lasting("100ms"), false);
    let [headline, write, read] = report.failure().unwrap().detail.lines().collect::<Vec<_>>()[..]
    else {
        panic!("{report}");
    };
    assert_eq!(headline, "no order of operations lets client's read return 0");
    assert!(write.contains("0.000s-") && write.ends_with("write 1: ok"), "{write}");
    assert!(read.ends_with("read: 0, but the model gives 1"), "{read}");
}

#[test]
fn the_report_says_when_nothing_succeeds_under_faults() {
    let note = "note: linearizable: no operation succeeded while faults were active";
    assert!(run(&lost_answer(), false).to_string().contains(note));
    assert_eq!(run(&Fault::delay("server", "5ms"), false).notes, [""; 0]);
}

#[test]
fn a_property_can_demand_that_something_succeeds_under_faults() {
    let failure = |fault: Option<Fault>| {
        let mut sim = cluster(Engine::Fast, false);
        fault.map(|fault| sim.inject(fault));
        sim.linearizable("linearizable", Register(0_u64)).available_under_faults("available");
        sim.try_run().unwrap().failure().map(|violation| violation.property.clone())
    };
    assert_eq!(failure(Some(lost_answer())).as_deref(), Some("available"));
    assert_eq!(failure(Some(Fault::delay("server", "5ms"))), None);
    assert_eq!(failure(None), None);
}

#[test]
#[should_panic(expected = "UNKNOWN")]
fn a_check_that_runs_out_of_budget_fails_the_test() {
    let mut sim = cluster(Engine::Fast, false);
    sim.linearizable("linearizable", Register(0_u64)).budget(2);
    sim.run();
}

#[test]
fn a_history_with_no_completed_operation_is_unknown() {
    for timeout_is_failure in [false, true] {
        let report = run(&Fault::partition("server"), timeout_is_failure);
        assert_eq!(report.verdict, Verdict::Unknown);
        assert!(report.to_string().contains("none of 2 operations completed"), "{report}");
    }
}

#[test]
fn a_model_of_the_wrong_type_does_not_pass() {
    let mut sim = cluster(Engine::Fast, false);
    sim.linearizable("linearizable", Register(0_u32));
    let report = sim.try_run().unwrap();
    assert_eq!(report.verdict, Verdict::Unknown);
    assert!(report.to_string().contains("RegisterOperation<u32>"), "{report}");
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct TakeTicket;

impl Operation for TakeTicket {
    type Output = u64;
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Dispenser(u64);

impl Model for Dispenser {
    type Operation = TakeTicket;

    fn apply(&mut self, _: &TakeTicket) -> u64 {
        self.0 += 1;
        self.0
    }
}

#[test]
fn a_model_of_ones_own_is_checked() {
    let verdict = |tickets: [u64; 2]| {
        let mut sim = Sim::new();
        sim.host("client", move |node| {
            let pending = [(); 2].map(|()| node.invoke(TakeTicket));
            pending.into_iter().zip(tickets).for_each(|(call, ticket)| call.complete(ticket));
        });
        sim.linearizable("unique-tickets", Dispenser(0));
        sim.try_run().unwrap().failure().map(|violation| violation.detail.clone())
    };
    assert_eq!(verdict([2, 1]), None);
    assert!(verdict([1, 1]).unwrap().contains("TakeTicket: 1, but the model gives 2"));
}
