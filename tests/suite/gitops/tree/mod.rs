//! `riskgate tree`

mod argo;
mod flux;
mod limits;
mod live;

use super::*;

/// Each node as `name role evidence`, then each problem as `problem object`.
fn outline(ran: Ran) -> Vec<String> {
    let tree = ran.json();
    assert_eq!(ran.code, i32::from(tree["passed"] == false), "{ran:?}");
    let nodes = tree["nodes"].as_array().unwrap().iter().map(|item| {
        format!(
            "{} {}",
            item["name"],
            if item["role"] == "member" {
                &item["evidence"]
            } else {
                &item["role"]
            }
        )
    });
    let problems = tree["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| format!("{} {}", item["problem"], item["object"]));
    nodes
        .chain(problems)
        .map(|line| line.replace('"', ""))
        .collect()
}

fn tree(folder: &Folder, arguments: &str) -> Vec<String> {
    outline(folder.riskgate(&format!("tree {arguments} -o json")))
}
