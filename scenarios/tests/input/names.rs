//! A name is the same whether its accents are saved with their letters or after them.

use crate::scratch::Scratch;

const SPELLINGS: [&str; 2] = ["z\u{fc}rich", "zu\u{308}rich"];

#[test]
fn a_scenario_meets_the_names_in_its_files_and_finds_the_files() {
    let run = |in_scenario: &str, in_files: &str| {
        let scratch = Scratch::new();
        let matrix = format!("from,east,{in_files}\neast,2,90\n{in_files},90,2\n");
        scratch.write(&format!("{in_scenario}.csv"), matrix);
        scratch.write("log.csv", format!("node,start,end\n{in_files},0,1\nother,0,9\n"));
        let scenario = format!(
            "system = 'heartbeat'
             duration = '3s'
             groups = {{ '{in_scenario}' = '*' }}
             network.matrix = '{in_scenario}.csv'
             fault = [{{ kind = 'trace', file = 'log.csv', map = {{ '{in_scenario}' = 'node-1' }} }}]"
        );
        scratch.write("names.toml", scenario);
        scratch.run(0, "run names.toml --json")
    };
    let [joined, apart] = SPELLINGS;
    let clean = run(joined, joined);
    assert_eq!([run(joined, apart), run(apart, joined), run(apart, apart)], [&*clean; 3]);
}

#[test]
fn a_history_keeps_its_values_as_the_service_gave_them() {
    let (scratch, [written, read]) = (Scratch::new(), SPELLINGS);
    let history = format!(
        "0 :invoke :write {written:?}\n0 :ok :write {written:?}\n\
         0 :invoke :read nil\n0 :ok :read \"{read}\""
    );
    scratch.write("history", history);
    scratch.run(1, "check history --model cas-register");
}
