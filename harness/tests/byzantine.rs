//! What byzantine hosts can and cannot say, as the hosts that listen to them find it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fmt::Debug,
    net::Ipv4Addr,
    num::NonZeroU8,
    time::Duration,
};

use actix::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use shakedown::{Engine, Fault, Host, Kind, Mode, Network, Node, Options, Report, Sim, Span};
use shakedown_node::{Signed, Wire};

const SPEAKERS: usize = 3;
const LISTENERS: usize = 4;
const ROUNDS: u64 = 3;

/// Holds any value, and adds nothing to its encoding.
#[derive(Message, Serialize, Deserialize)]
#[rtype(result = "()")]
#[serde(transparent)]
struct Say<T>(T);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Vote {
    term: u64,
    choice: u64,
}

/// Tells every listener one thing in each round.
struct Speaker<T> {
    node: Node,
    round: u64,
    speech: fn(&Node, u64) -> T,
}

impl<T: Wire + Clone> Actor for Speaker<T> {
    type Context = Context<Self>;

    fn started(&mut self, ctx: &mut Context<Self>) {
        self.node.every(ctx, Duration::from_millis(10), |speaker, _| {
            speaker.round += 1;
            let speech = (speaker.speech)(&speaker.node, speaker.round);
            for listener in Host::numbered("listener", LISTENERS) {
                speaker.node.send(listener, Say(speech.clone()));
            }
        });
    }
}

/// Reports what it hears, and whether it believes it.
struct Listener<T> {
    node: Node,
    believes: fn(&Node, &T) -> bool,
}

#[derive(Clone, Debug, Serialize)]
struct Heard<T> {
    from: Host,
    by: Host,
    said: T,
    believed: bool,
}

impl<T: Wire> Actor for Listener<T> {
    type Context = Context<Self>;
}

impl<T: Wire> Handler<Say<T>> for Listener<T> {
    type Result = ();

    fn handle(&mut self, Say(said): Say<T>, _: &mut Context<Self>) {
        let (from, by) = (self.node.sender(), self.node.host());
        self.node.record(Heard { from, by, believed: (self.believes)(&self.node, &said), said });
    }
}

struct Hall<T> {
    speech: fn(&Node, u64) -> T,
    believes: fn(&Node, &T) -> bool,
    options: Options,
}

impl<T: Wire + Clone> Hall<T> {
    fn new(speech: fn(&Node, u64) -> T) -> Self {
        Self { speech, believes: |_, _| true, options: Options::default() }
    }

    fn seed(self, seed: u64) -> Self {
        Self { options: Options::bare(seed), ..self }
    }

    fn run(self, inject: impl FnOnce(&mut Sim)) -> (Vec<Heard<T>>, Report) {
        let Self { speech, believes, options } = self;
        let mut sim = Sim::with(options);
        sim.network(Network { latency: Some("1ms".into()), ..Network::default() });
        sim.duration(Span::from_millis(10 * ROUNDS + 5));
        sim.hosts(Host::numbered("speaker", SPEAKERS), move |node| {
            node.start(Speaker { node: node.clone(), round: 0, speech })
        });
        sim.hosts(Host::numbered("listener", LISTENERS), move |node| {
            node.start(Listener { node: node.clone(), believes }).accept::<Say<T>>()
        });
        let heard = sim.tally(Vec::new(), |all, heard: &Heard<T>, _| all.push(heard.clone()));
        inject(&mut sim);
        let report = sim.run();
        (heard.take(), report)
    }

    fn under(self, fault: Fault) -> Vec<Heard<T>> {
        self.run(|sim| _ = sim.inject(fault)).0
    }
}

fn liar(mode: Mode) -> Fault {
    Fault::byzantine("speaker-0", mode)
}

fn vote(_: &Node, term: u64) -> Vote {
    Vote { term, choice: 7 }
}

fn said_by<T: Clone>(heard: &[Heard<T>], speaker: &str) -> Vec<T> {
    heard.iter().filter(|heard| heard.from == speaker).map(|heard| heard.said.clone()).collect()
}

fn distinct<T: Debug>(values: impl IntoIterator<Item = T>) -> usize {
    values.into_iter().map(|value| format!("{value:?}")).collect::<BTreeSet<_>>().len()
}

fn signed_votes() -> Hall<Signed<Vote>> {
    let hall = Hall::new(|node, term| node.sign(vote(node, term)));
    Hall { believes: |node, vote| node.verify(vote).is_some(), ..hall }
}

#[test]
fn every_mode_acts_and_gives_one_trace_on_both_engines() {
    let digest = |engine, fault: Option<Fault>| {
        let hall = Hall { options: Options::bare(3).on(engine), ..signed_votes() };
        hall.run(|sim| fault.into_iter().for_each(|fault| _ = sim.inject(fault))).1.digest
    };
    let mut digests = BTreeSet::from([digest(Engine::Fast, None)]);
    for &mode in Kind::Byzantine.modes() {
        let fault = || Some(Fault::byzantine(["speaker-0", "speaker-1"], mode));
        let fast = digest(Engine::Fast, fault());
        assert_eq!(fast, digest(Engine::Turmoil, fault()), "{mode}");
        assert!(digests.insert(fast), "{mode} changed nothing");
    }
}

/// Under every seed a liar tells all one lie, an equivocator does not, and colluders agree.
#[track_caller]
fn can_be_lied_about<T: Wire + Clone + Debug + PartialEq>(speech: fn(&Node, u64) -> T) {
    for seed in 0..4 {
        let hall = || Hall::new(speech).seed(seed);
        let heard = hall().under(liar(Mode::Lie));
        let (lies, truth) = (said_by(&heard, "speaker-0"), &said_by(&heard, "speaker-1")[0]);
        assert_eq!(lies.len(), LISTENERS * ROUNDS as usize);
        assert!(lies.iter().all(|lie| lie != truth && *lie == lies[0]), "{truth:?}: {lies:?}");

        let told = said_by(&hall().under(liar(Mode::Equivocate)), "speaker-0");
        assert_ne!(told[0], told[1], "two listeners heard the same in place of {truth:?}");

        let heard = hall().under(Fault::byzantine("speaker-*", Mode::Collude));
        let agreed = &heard[0].said;
        assert!(agreed != truth && heard.iter().all(|heard| heard.said == *agreed), "{heard:?}");
    }
}

#[test]
fn plain_values_can_be_lied_about() {
    can_be_lied_about(|_, _| true);
    can_be_lied_about(|_, _| u64::MAX);
    can_be_lied_about(|_, _| i8::MIN);
    can_be_lied_about(|_, _| u128::MAX);
    can_be_lied_about(|_, _| NonZeroU8::MAX);
    can_be_lied_about(|_, _| -0.5f32);
    can_be_lied_about(|_, _| f64::INFINITY);
    can_be_lied_about(|_, _| 'é');
    can_be_lied_about(|_, _| String::new());
    can_be_lied_about(|_, _| "pay 10 €".to_owned());
    can_be_lied_about(|_, _| Ipv4Addr::new(10, 0, 0, 1));
}

#[test]
fn collections_can_be_lied_about() {
    can_be_lied_about(|_, _| (1u8, "one".to_owned(), false));
    can_be_lied_about(|_, _| Some(3u32));
    can_be_lied_about(|_, _| None::<String>);
    can_be_lied_about(|_, _| Vec::<u32>::new());
    can_be_lied_about(|_, _| vec![0u8, 255, 0, 255, 128]);
    can_be_lied_about(|_, _| BTreeMap::from([("a".to_owned(), 1), ("b".to_owned(), 2)]));
    can_be_lied_about(|_, _| HashMap::from([(1u8, 10u32), (2, 20), (3, 30)]));
    can_be_lied_about(|_, _| json!({ "list": [1.5, null], "inner": { "flag": true } }));
}

#[test]
fn enums_can_be_lied_about() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Answer {
        Yes,
        No,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Nested {
        Ballot { answer: Option<Answer> },
        Again(Box<Nested>),
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Ballot { answer: Answer },
        Text(String),
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Tagged {
        Commit,
        Abort,
    }
    can_be_lied_about(|_, _| Answer::Yes);
    can_be_lied_about(|_, _| Nested::Again(Nested::Ballot { answer: Some(Answer::No) }.into()));
    can_be_lied_about(|_, _| Untagged::Ballot { answer: Answer::No });
    can_be_lied_about(|_, _| Untagged::Text("no".into()));
    can_be_lied_about(|_, _| Tagged::Commit);
    can_be_lied_about(|_, _| Err::<u8, Answer>(Answer::No));
}

#[test]
fn a_host_name_becomes_the_name_of_another_host() {
    let speech = |_: &Node, _| Host::new("listener-2");
    can_be_lied_about(speech);
    let (heard, report) = Hall::new(speech).run(|sim| _ = sim.inject(liar(Mode::Equivocate)));
    assert!(heard.iter().all(|heard| report.hosts.contains(&heard.said)), "{heard:?}");
}

#[test]
fn a_lie_keeps_to_its_field() {
    let lies = said_by(&Hall::new(vote).under(liar(Mode::Lie).field("choice")), "speaker-0");
    assert!(lies.iter().all(|lie| lie.choice != 7 && lie.term <= ROUNDS), "{lies:?}");
}

#[test]
fn an_equivocator_tells_each_listener_its_own_value_of_one_field() {
    for seed in 0..100 {
        let heard = Hall::new(vote).seed(seed).under(liar(Mode::Equivocate));
        let first_round = &said_by(&heard, "speaker-0")[..LISTENERS];
        let mut values = [
            distinct(first_round.iter().map(|vote| vote.term)),
            distinct(first_round.iter().map(|vote| vote.choice)),
        ];
        values.sort_unstable();
        assert_eq!(values, [1, LISTENERS], "seed {seed}: {first_round:?}");
    }
}

#[test]
fn colluders_agree_though_their_truths_differ() {
    let hall = Hall::new(|node, term| Vote { term, choice: node.random::<u32>().into() });
    let heard = hall.under(Fault::byzantine("speaker-*", Mode::Collude).field("choice"));
    assert_eq!(distinct(heard.iter().map(|heard| heard.said.choice)), 1);
}

#[test]
fn a_replay_says_what_was_said_before() {
    let heard = Hall::new(vote).under(liar(Mode::Replay).to("listener-0"));
    let to_first = heard.iter().filter(|heard| heard.by == "listener-0");
    let replayed = to_first.filter(|heard| heard.from == "speaker-0");
    assert_eq!(Vec::from_iter(replayed.map(|heard| heard.said.term)), [1, 1, 2]);
}

#[test]
fn a_silent_host_is_not_heard() {
    let heard = Hall::new(vote).under(liar(Mode::Silent));
    assert_eq!(said_by(&heard, "speaker-0"), []);
    assert_eq!(said_by(&heard, "speaker-1").len(), LISTENERS * ROUNDS as usize);
}

#[test]
fn twins_vote_twice_under_one_valid_signature() {
    let speech = |node: &Node, term| node.sign(Vote { term, choice: node.random() });
    let heard = Hall { speech, ..signed_votes() }.under(liar(Mode::Twins));
    assert!(heard.iter().all(|heard| heard.believed && heard.said.signer() == heard.from));
    let first_votes = |speaker| {
        distinct(said_by(&heard, speaker).iter().filter(|vote| vote.unverified().term == 1))
    };
    assert_eq!((first_votes("speaker-0"), first_votes("speaker-1")), (2, 1));
}

#[test]
fn a_closure_tells_a_lie_of_its_own_to_each_listener_and_the_liar_signs_it() {
    let (heard, _) = signed_votes().run(|sim| {
        sim.inject_lie(liar(Mode::Equivocate), |Say(vote): &mut Say<Signed<Vote>>, to| {
            vote.unverified_mut().choice = u64::from(to == "listener-3");
        });
    });
    for Heard { from, by, said, believed } in heard {
        let expected = if from == "speaker-0" { u64::from(by == "listener-3") } else { 7 };
        assert_eq!((said.unverified().choice, believed), (expected, true), "{from} to {by}");
    }
}

#[test]
fn a_liar_signs_its_own_lies() {
    for (seed, mode) in (0..30).zip([Mode::Lie, Mode::Equivocate, Mode::Collude].iter().cycle()) {
        let heard = signed_votes().seed(seed).under(liar(*mode));
        assert!(heard.iter().all(|heard| heard.believed), "{mode}, seed {seed}");
        assert_ne!(said_by(&heard, "speaker-0")[0].unverified(), &Vote { term: 1, choice: 7 });
    }
}

#[test]
fn a_liar_cannot_take_the_signature_or_the_address_of_another_host() {
    for field in ["signer", "signature"] {
        let heard = signed_votes().under(liar(Mode::Equivocate).field(field));
        assert_eq!(said_by(&heard, "speaker-0").len(), LISTENERS * ROUNDS as usize);
        assert!(heard.iter().all(|heard| heard.believed == (heard.from != "speaker-0")), "{field}");
    }
}

#[test]
fn only_a_colluder_lends_its_key() {
    let believed = |mode, liars: [&str; 2]| {
        let (heard, _) = signed_votes().run(|sim| {
            sim.inject_lie(
                Fault::byzantine(liars, mode),
                |Say(vote): &mut Say<Signed<Vote>>, _| {
                    let mut forged = serde_json::to_value(&vote).unwrap();
                    forged["signer"] = "speaker-1".into();
                    forged["signed"]["choice"] = 8.into();
                    *vote = serde_json::from_value(forged).unwrap();
                },
            );
        });
        heard.iter().any(|heard| heard.from == "speaker-0" && heard.believed)
    };
    assert!(believed(Mode::Collude, ["speaker-0", "speaker-1"]));
    assert!(!believed(Mode::Collude, ["speaker-0", "speaker-2"]));
    assert!(!believed(Mode::Lie, ["speaker-0", "speaker-1"]));
}

#[test]
fn corruption_breaks_a_signature() {
    let heard = signed_votes().under(Fault::corrupt("speaker-0", 1.0));
    assert_eq!(said_by(&heard, "speaker-0").len(), LISTENERS * ROUNDS as usize);
    assert!(heard.iter().all(|heard| heard.believed == (heard.from != "speaker-0")));
}

#[test]
fn the_trace_and_the_story_show_each_lie_beside_the_truth() {
    let fault = liar(Mode::Lie).field("choice").nth([1]).named("fib");
    let (heard, report) = Hall::new(vote).run(|sim| _ = sim.inject(fault));
    let lies =
        Vec::from_iter(report.recording.unwrap().records().filter(|record| record.event == "lie"));
    let [lie] = lies.as_slice() else { panic!("not one lie: {lies:?}") };
    let (lie, choice) = (serde_json::to_value(lie).unwrap(), heard[0].said.choice);
    assert_eq!(lie["payload"], json!({ "term": 1, "choice": choice }));
    assert_eq!(lie["truth"], json!({ "term": 1, "choice": 7 }));
    assert_eq!([&lie["from"], &lie["to"], &lie["cause"]], ["speaker-0", "listener-0", "fib"]);

    let story = report.story.unwrap().to_string();
    let line = format!("{choice} }} falsified (fib); the truth is Say<Vote> {{ term: 1, choice: 7");
    assert!(story.contains(&line), "{story}");
}

#[test]
#[should_panic(expected = "it changed none of the 12 messages that it met")]
fn a_message_with_nothing_to_lie_about_does_not_pass_for_a_lie() {
    Hall::new(|_, _| ()).seed(0).under(liar(Mode::Lie));
}
