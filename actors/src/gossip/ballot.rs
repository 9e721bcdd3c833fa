//! One voter's decision vector for one job.

use std::collections::{BTreeMap, BTreeSet};

use shakedown_node::Signed;

use super::{
    Finding,
    messages::Vote,
    summary::{Origins, Summary},
};
use crate::shared::JobId;

#[derive(Default)]
pub(super) struct Ballot {
    /// By their origin's place among the voters. Two values prove it faulty, so no more are kept.
    votes: BTreeMap<usize, Vec<Signed<Vote>>>,
    /// Who signed each value.
    support: BTreeMap<u64, Origins>,
    accused: BTreeSet<usize>,
    pub decided: Option<u64>,
    /// How much longer the vector is worth telling.
    pub rounds_left: u32,
}

impl Ballot {
    pub fn votes(&self) -> impl Iterator<Item = &Signed<Vote>> {
        self.votes.values().flatten()
    }

    pub fn len(&self) -> usize {
        self.support.values().map(Origins::len).sum()
    }

    pub fn has_vote_of(&self, place: usize) -> bool {
        self.votes.contains_key(&place)
    }

    pub fn summary(&self, job: JobId) -> Summary {
        Summary { job, support: self.support.clone().into_iter().collect() }
    }

    pub fn vote(&self, place: usize, value: u64) -> Option<&Signed<Vote>> {
        self.votes.get(&place)?.iter().find(|vote| vote.unverified().value == value)
    }

    pub fn is_news(&self, vote: &Signed<Vote>, place: usize) -> bool {
        self.support.get(&vote.unverified().value).is_none_or(|origins| !origins.contains(place))
            && self.votes.get(&place).is_none_or(|votes| votes.len() < 2)
    }

    /// Enters a vote that is news, and gives what follows from it.
    pub fn enter(&mut self, vote: Signed<Vote>, place: usize, majority: usize) -> Vec<Finding> {
        let Vote { job, value } = *vote.unverified();
        self.votes.entry(place).or_insert_with(|| Vec::with_capacity(1)).push(vote);

        let support = self.support.entry(value).or_default();
        support.insert(place);

        let (mut findings, mut to_judge) = (Vec::new(), vec![place]);
        if support.len() >= majority && self.decided.is_none() {
            self.decided = Some(value);
            findings.push(Finding::Decided { job, value });
            to_judge = self.votes.keys().copied().collect();
        }
        for place in to_judge {
            let votes = &self.votes[&place];
            let origin = votes[0].signer();
            let finding = match votes.as_slice() {
                [only] => {
                    let value = only.unverified().value;
                    let differs = self.decided.is_some_and(|decided| decided != value);
                    differs.then_some(Finding::Differs { job, origin, value })
                }
                _ => Some(Finding::SignedTwice { job, origin }),
            };
            findings.extend(finding.filter(|_| self.accused.insert(place)));
        }
        findings
    }
}
