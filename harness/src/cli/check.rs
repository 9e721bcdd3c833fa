//! `check`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;
use shakedown_faults::{InputError, table};

use super::console::Console;
use crate::{
    Verdict,
    history::{
        Conflict, DEFAULT_BUDGET, Finding, KeyValue, OUT_OF_MEMORY,
        jepsen::{self, FileModel, KeyedRegister, Value},
    },
};

const EXAMPLES: &str = "\
The history is Jepsen's or Maelstrom's history.edn, history.txt or jepsen.log, one EDN vector or
list, or JSON. Its events look like these:
  0 :invoke :write 1
  {:process 0, :type :ok, :f :get, :key \"x\", :value \"1\"}
  {\"process\": 0, \"type\": \"ok\", \"f\": \"read\", \"value\": [7, 1]}

Examples:
  shakedown check jepsen.log --model cas-register
  shakedown check history.json --model cas-register --initial-value 0
  shakedown check history.edn --model kv --json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Check {
    /// The history's file
    history: PathBuf,
    /// What the service should behave as
    #[arg(long)]
    model: ModelName,
    /// The value of every register or key before the first operation: nil, an integer, or a string
    /// in double quotes
    #[arg(long, value_name = "V", default_value = "nil", allow_negative_numbers = true)]
    #[arg(value_parser = jepsen::parse_initial_value)]
    initial_value: Value,
    /// Give up after this many steps, with the verdict `unknown`
    #[arg(long, value_name = "STEPS", default_value_t = DEFAULT_BUDGET)]
    budget: u64,
}

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum ModelName {
    /// One value, or one for each key of [key value] tuples, with :read, :write and :cas
    CasRegister,
    /// Strings by key, with :get, :put and :append
    Kv,
}

#[derive(Serialize)]
struct Checked {
    verdict: Verdict,
    model: ModelName,
    operations: usize,
    completed: usize,
    steps: u64,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    out_of_memory: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    conflict: Option<Box<Conflict>>,
}

impl Check {
    pub fn execute(self, console: Console) -> Result<Verdict, InputError> {
        let checked = match self.model {
            ModelName::CasRegister => self.check::<KeyedRegister>()?,
            ModelName::Kv => self.check::<KeyValue>()?,
        };
        console.print(&checked, || format_result(&checked))?;
        Ok(checked.verdict)
    }

    fn check<M: FileModel>(&self) -> Result<Checked, InputError> {
        let text = table::read_once(&self.history, table::MAX_FILE_SIZE)?;
        let history = jepsen::parse_history::<M>(&self.history.display().to_string(), &text)?;
        let (finding, steps) =
            history.check(&M::from_initial_value(&self.initial_value), self.budget);
        let (operations, completed) = (history.len(), history.count_completed());
        let out_of_memory = matches!(finding, Finding::OutOfMemory);
        let (verdict, conflict) = match finding {
            Finding::Linearizable if completed == 0 => (Verdict::Unknown, None),
            Finding::Linearizable => (Verdict::Pass, None),
            Finding::Conflict(conflict) => (Verdict::Fail, Some(conflict)),
            Finding::OutOfBudget | Finding::OutOfMemory => (Verdict::Unknown, None),
        };
        Ok(Checked {
            verdict,
            model: self.model,
            operations,
            completed,
            steps,
            out_of_memory,
            conflict,
        })
    }
}

fn format_result(checked: &Checked) -> String {
    let Checked { verdict, operations, completed, steps, conflict, .. } = checked;
    let size = format!("{completed} of {operations} operations completed; {steps} steps");
    match (verdict, conflict) {
        (_, Some(conflict)) => format!("FAIL  not linearizable ({size})\n{conflict}\n"),
        (Verdict::Pass, _) => format!("PASS  linearizable ({size})\n"),
        _ if *completed == 0 => format!("UNKNOWN  no operation completed ({size})\n"),
        _ if checked.out_of_memory => format!("UNKNOWN  {OUT_OF_MEMORY} ({size})\n"),
        _ => format!("UNKNOWN  out of budget ({size})\nTo go on for longer, raise --budget.\n"),
    }
}
