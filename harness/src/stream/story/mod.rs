//! A run as a person would tell it: faults, changes of state, and the messages that matter.

mod folds;
mod line;
mod narrator;

use std::{collections::VecDeque, fmt};

use self::line::Line;
pub(crate) use self::narrator::Narrator;

/// A story past these many lines leaves out its middle.
const HEAD: usize = 400;
const TAIL: usize = 100;

/// The lines of a run's story. Display it, or snapshot it with [`assert_story!`](crate::assert_story).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Story {
    head: Vec<Line>,
    left_out: u64,
    tail: VecDeque<Line>,
}

impl Story {
    fn push(&mut self, line: Line) {
        if self.head.len() < HEAD {
            return self.head.push(line);
        }
        if self.tail.len() == TAIL {
            self.tail.pop_front();
            self.left_out += 1;
        }
        self.tail.push_back(line);
    }

    /// The last `count` of the lines that `keep` accepts.
    fn latest(&self, count: usize, keep: impl Fn(&Line) -> bool) -> Self {
        let head = if self.left_out == 0 { self.head.as_slice() } else { &[] };
        let latest = head.iter().chain(&self.tail).rev().filter(|line| keep(line)).take(count);
        let mut head: Vec<Line> = latest.cloned().collect();
        head.reverse();
        Self { head, ..Self::default() }
    }

    /// Whether it has no lines.
    pub fn is_empty(&self) -> bool {
        self.head.is_empty()
    }
}

impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time =
            |line: &Line| line.at.map_or(String::new(), |at| format!("{:.3}s", at.seconds()));
        let lines = || self.head.iter().chain(&self.tail);
        let time_width = lines().map(|line| time(line).len()).max().unwrap_or(0).max(7);
        let who_width = lines().map(|line| line.who().chars().count()).max().unwrap_or(0).max(10);
        for (index, line) in lines().enumerate() {
            if index == HEAD && self.left_out > 0 {
                let gap = format!("{} lines left out; the trace has every event", self.left_out);
                writeln!(f, "{:time_width$}  {:who_width$}  {gap}", "", "...")?;
            }
            writeln!(f, "{:>time_width$}  {:who_width$}  {}", time(line), line.who(), line.text())?;
        }
        Ok(())
    }
}
