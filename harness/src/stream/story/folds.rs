//! Counting what would otherwise fill the story with near copies of one line.

use std::sync::Arc;

use shakedown_node::Host;

use super::Line;

/// Messages of one type that met one fate.
struct Fold {
    name: Arc<str>,
    fate: String,
    /// The receiver, while they all have the same.
    to: Option<Host>,
    count: u64,
    told_before: bool,
}

#[derive(Default)]
pub(super) struct Folds(Vec<Fold>);

impl Folds {
    pub fn add(&mut self, name: &Arc<str>, to: Host, fate: &str) {
        match self.0.iter_mut().find(|fold| fold.name == *name && fold.fate == fate) {
            Some(fold) => {
                fold.to = (fold.count == 0 || fold.to == Some(to)).then_some(to);
                fold.count += 1;
            }
            None => {
                let (name, fate) = (name.clone(), fate.to_owned());
                self.0.push(Fold { name, fate, to: Some(to), count: 1, told_before: false });
            }
        }
    }

    /// Tells of the folds that are new, and lets the others go on counting.
    pub fn tell_new(&mut self) -> Vec<Line> {
        let new = self.0.iter_mut().filter(|fold| !fold.told_before);
        new.map(|fold| {
            let line = fold.line(false);
            (fold.count, fold.told_before) = (0, true);
            line
        })
        .collect()
    }

    /// Tells of all that is counted, and starts afresh. `more` says that lines were shown before.
    pub fn tell_all(&mut self, more: bool) -> Vec<Line> {
        let counted = self.0.drain(..).filter(|fold| fold.count > 0);
        counted.map(|fold| fold.line(more || fold.told_before)).collect()
    }
}

impl Fold {
    fn line(&self, more: bool) -> Line {
        let more = if more { " more" } else { "" };
        let to = self.to.map_or(String::new(), |to| format!(" to {to}"));
        Line::folded(format!("{}{more} {}{to} {}", self.count, self.name, self.fate))
    }
}
