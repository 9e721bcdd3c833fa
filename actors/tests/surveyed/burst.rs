//! A burst of jobs does not keep a front from its other work.

use serde_json::json;
use shakedown::System;
use shakedown_actors::{shared::ClientEvent, *};

use crate::crew::run;

/// With a sync for each job, this would take a second and a half.
fn accepts_500_jobs_in_half_a_second<S: System>() {
    let mut accepted = None;
    run::<S>(0, &json!({ "jobs": 500, "job_interval": "0ms" }), |sim| {
        sim.duration("500ms");
        accepted = Some(sim.tally(0, |count, event: &ClientEvent, _| {
            *count += u32::from(matches!(event, ClientEvent::HandedOver(_)));
        }));
    });
    assert_eq!(*accepted.unwrap().borrow(), 500, "{}", S::NAME);
}

#[test]
fn each_kind_of_front_accepts_a_burst_in_a_few_syncs() {
    accepts_500_jobs_in_half_a_second::<acft::Acft>();
    accepts_500_jobs_in_half_a_second::<aftrc::Aftrc>();
    accepts_500_jobs_in_half_a_second::<bft::Bft>();
    accepts_500_jobs_in_half_a_second::<cow::Cow>();
    accepts_500_jobs_in_half_a_second::<ftm::Ftm>();
    accepts_500_jobs_in_half_a_second::<haproxy::Haproxy>();
    accepts_500_jobs_in_half_a_second::<llft::Llft>();
    accepts_500_jobs_in_half_a_second::<mapreduce::MapReduce>();
    accepts_500_jobs_in_half_a_second::<mpi::Mpi>();
    accepts_500_jobs_in_half_a_second::<sla::Sla>();
}
