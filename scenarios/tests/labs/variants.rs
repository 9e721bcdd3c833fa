//! Runs a lab's starter and answers against its tests, without a build for each.

use shakedown::{Node, Options, Report, Search, Sim, Verdict, Violation};

pub type Boot = fn(Node);
pub type Faults = fn(&mut Sim);

/// The students' seed, and two that a teacher might choose.
pub const SEEDS: [u64; 3] = [0, 1000, 4711];

pub struct Lab {
    pub set_up: fn(&mut Sim, Boot),
    pub scripted: &'static [(&'static str, Faults)],
    pub random_faults: Faults,
}

impl Lab {
    fn run_test(&self, boot: Boot, test: &str, seed: u64) -> Report {
        let (_, faults) = self.scripted.iter().find(|(name, _)| *name == test).expect("a test");
        let mut sim = Sim::with(Options { stop_at_violation: true, ..Options::bare(seed) });
        (self.set_up)(&mut sim, boot);
        faults(&mut sim);
        sim.try_run().unwrap()
    }

    pub fn find_failure(&self, boot: Boot, test: &str, seed: u64) -> Option<Violation> {
        self.run_test(boot, test, seed).failure().cloned()
    }

    #[track_caller]
    pub fn assert_fails(&self, boot: Boot, test: &str, property: &str, seeds: &[u64]) {
        for &seed in seeds {
            let failure = self.find_failure(boot, test, seed);
            let failed = failure.as_ref().map(|failure| &*failure.property);
            assert_eq!(failed, Some(property), "{test}, seed {seed}: {failure:?}");
        }
    }

    #[track_caller]
    pub fn assert_passes(&self, boot: Boot, seeds: &[u64]) {
        for &seed in seeds {
            for (test, _) in self.scripted {
                let report = self.run_test(boot, test, seed);
                let failure = report.failure();
                assert_eq!(report.verdict, Verdict::Pass, "{test}, seed {seed}: {failure:?}");
            }
        }
    }

    pub fn assert_search_passes(&self, boot: Boot, run_count: u64) {
        Search::new().seeds(run_count).check(|sim| self.set_up_search(sim, boot));
    }

    pub fn search_fails(&self, boot: Boot) -> bool {
        let search = Search::new().seeds(200).stop_at_failure().without_shrinking().jobs(1);
        search.run_with(|sim| self.set_up_search(sim, boot)).unwrap().verdict == Verdict::Fail
    }

    fn set_up_search(&self, sim: &mut Sim, boot: Boot) {
        (self.set_up)(sim, boot);
        (self.random_faults)(sim);
    }
}

/// Stands for the macro of a started lab, and makes a table where that makes tests.
macro_rules! scripted {
    ($($scenario:ident),* $(,)?) => {
        pub const LAB: crate::variants::Lab = crate::variants::Lab {
            set_up: super::environment::set_up,
            scripted: &[$((stringify!($scenario), $scenario)),*],
            random_faults,
        };
    };
}

/// The tests of one lab. Each row names a test of this crate, the `Mistake` that it enables, the
/// scripted scenario that must fail at every seed, and the violated property.
macro_rules! lab {
    (
        $name:literal,
        starter => $starter_test:ident violates $starter_property:literal,
        $($case:ident: $mistake:expr => $test:ident violates $property:literal,)*
    ) => {
        pub use self::tests::LAB;
        use self::mistakes::Mistake::*;
        use crate::variants::SEEDS;

        #[test]
        fn the_starter_fails() {
            LAB.assert_fails(starter::boot, stringify!($starter_test), $starter_property, &SEEDS);
        }

        $(
            #[test]
            fn $case() {
                let boot = |node| mistakes::boot(node, Some($mistake));
                LAB.assert_fails(boot, stringify!($test), $property, &SEEDS);
            }
        )*

        #[test]
        fn the_solution_passes() {
            LAB.assert_passes(solution::boot, &SEEDS);
            LAB.assert_search_passes(solution::boot, 32);
        }

        #[test]
        fn the_wrong_solution_passes_with_no_mistake_enabled() {
            LAB.assert_passes(|node| mistakes::boot(node, None), &SEEDS);
        }

        #[test]
        fn the_page_quotes_the_starters_failure_and_names_each_test() {
            let page =
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/labs/", $name, "/README.md"));
            let (test, property) = (stringify!($starter_test), $starter_property);
            let witness = LAB.find_failure(starter::boot, test, 0).unwrap().detail;
            let quoted = format!("$ cargo test {test}\nFAIL  {property} (seed 0)\n  {witness}\n");
            assert!(page.contains(&quoted), "{quoted}");
            for property in [$($property),*].into_iter().filter(|&property| property != "panic") {
                assert!(page.contains(&format!("`{property}`")), "{property}");
            }
            LAB.scripted.iter().for_each(|(test, _)| assert!(page.contains(test), "{test}"));
        }

        #[test]
        fn doing_nothing_passes_no_test() {
            let nothing: crate::variants::Boot = drop;
            for (test, _) in LAB.scripted {
                assert!(LAB.find_failure(nothing, test, 0).is_some(), "{test}");
            }
            assert!(LAB.search_fails(nothing));
        }

        #[test]
        #[ignore = "many seeds"]
        fn the_verdicts_hold_for_a_teachers_seeds() {
            let seeds = Vec::from_iter(0..50);
            LAB.assert_passes(solution::boot, &seeds);
            LAB.assert_search_passes(solution::boot, 600);
            LAB.assert_fails(starter::boot, stringify!($starter_test), $starter_property, &seeds);
            assert!(LAB.search_fails(starter::boot));
            $(
                let boot = |node| mistakes::boot(node, Some($mistake));
                LAB.assert_fails(boot, stringify!($test), $property, &seeds);
            )*
        }
    };
}
