//! A search passes only if its properties were evaluated and its declared faults acted.

use shakedown::{Evaluation, Fault, Mode, Search, Sim, Verdict, search::Findings};

use crate::store::{Bug, store};

fn search_store(set_up: impl Fn(&mut Sim) + Sync) -> Findings {
    let set_up = |sim: &mut Sim| {
        store(sim, Bug::None);
        sim.tolerates(Fault::partition("*"));
        set_up(sim);
    };
    Search::new().seeds(100).run_with(set_up).unwrap()
}

#[test]
fn declared_fault_that_cannot_act_gives_unknown() {
    let patterns = [
        Fault::loss("*", 1.0).message("Missing"),
        Fault::disk("client", Mode::Error),
        Fault::crash("server").at("1h"),
    ];
    for pattern in patterns {
        let findings = search_store(|sim| sim.tolerates(pattern.clone()));
        assert_eq!(
            (findings.verdict, findings.untested.len()),
            (Verdict::Unknown, 1),
            "{findings}"
        );
        assert!(findings.untested[0].contains(&format!("`{}", pattern.kind)), "{findings}");
    }
}

#[test]
fn property_must_be_evaluated_in_some_run() {
    for (is_ever_evaluated, expected) in [(true, Verdict::Pass), (false, Verdict::Unknown)] {
        let findings = search_store(|sim| {
            sim.eventually("sampled", move |view| match view.messages().sent % 2 {
                0 if is_ever_evaluated => Evaluation::Satisfied,
                _ => Evaluation::NotEvaluated("no sample".into()),
            });
        });
        assert_eq!(findings.verdict, expected, "{findings}");
        assert!(findings.notes[0].contains("`sampled` was not evaluated: no sample"), "{findings}");
    }
}
