//! The head of the comment, which says what happens to monitors.

use super::*;

fn site(name: &str) -> String {
    prod_monitor(name, json!({"siteId": name, "highRiskThreshold": 0.82})).to_string()
}

#[test]
fn monitors_to_which_the_same_happens_share_a_line() {
    let folder = Folder::repository(&[
        ("a.yaml", &application("a", json!({"path": "a"}))),
        ("b.yaml", &application("b", json!({"path": "b"}))),
        ("a/seoul.yaml", &site("seoul")),
        ("a/busan.yaml", &site("busan")),
        ("a/moving.yaml", &site("moving")),
        (
            "b/many.yaml",
            &String::from_iter((0..40).map(|number| site(&format!("s{number}")))),
        ),
    ]);
    folder.edit("b/many.yaml", "1.4.2", "1.4.3");
    folder.edit("a/seoul.yaml", "prod", "staging");
    folder.git("rm a/busan.yaml");
    folder.git("mv a/moving.yaml b/moving.yaml");
    folder.write("a/daegu.yaml", site("daegu"));
    let comment = folder.riskgate("diff --base main -o markdown").stdout;
    let head: Vec<_> = comment
        .lines()
        .take_while(|line| !line.starts_with("###"))
        .filter(|line| line.starts_with("- "))
        .collect();
    assert_eq!(
        head,
        [
            "- busan: removed",
            "- seoul: moves from prod to staging",
            "- 40 sites: image 1.4.2 to 1.4.3",
            "- daegu: added"
        ]
    );
}

#[test]
fn a_move_between_releases_is_told_by_their_names() {
    let folder = Folder::repository(&[
        ("a.yaml", &application("a", json!({"path": "a"}))),
        ("a/m.yaml", &(site("seoul") + &site("busan"))),
        (
            "policy.yaml",
            &project_file("tests/data/released/inputs/example-policy.yaml"),
        ),
    ]);
    folder.edit("a/m.yaml", "risk-24h-1.4.0", "risk-24h-1.3.0");
    folder
        .riskgate("diff --base main --policy policy.yaml")
        .says("- busan, seoul: R-12 to R-11\n")
        .omits("- busan, seoul: model");
}

#[test]
fn the_monitors_of_a_removed_application_are_removed_but_not_those_of_a_failed_one() {
    let folder = Folder::repository(&[
        ("a.yaml", &application("a", json!({"path": "a"}))),
        ("b.yaml", &application("b", json!({"path": "b"}))),
        ("a/m.yaml", &site("busan")),
        ("b/m.yaml", &site("seoul")),
    ]);
    folder.git("rm a.yaml");
    folder.edit("b.yaml", "\"path\":\"b\"", "\"path\":\"absent\"");
    assert_eq!(
        diff(&folder, "", 1).0["summary"],
        json!([{"change": "removed", "monitors": ["busan"], "sites": 1}])
    );
}
