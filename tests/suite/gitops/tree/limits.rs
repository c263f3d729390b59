//! Trees that are very deep, or have no end.

use super::*;

#[test]
fn a_chain_of_ten_thousand_is_drawn_in_linear_space() {
    const LENGTH: usize = 10_000;
    let link = |number: usize| {
        kustomization(
            &format!("k{number}"),
            json!({"dependsOn": number.checked_sub(1).map(|previous| [json!({"name": format!("k{previous}")})])}),
        )
    };
    let chain: String = (0..LENGTH).map(link).collect();
    let drawn = riskgate("tree -")
        .feed(&chain)
        .exits(0)
        .says("Passed: 1 root and 9999 members.")
        .stdout;
    assert!(drawn.len() < 250 * LENGTH);
    let ring = chain.replacen(
        &link(0),
        &kustomization("k0", json!({"dependsOn": [{"name": "k9999"}]})),
        1,
    );
    assert!(
        riskgate("tree -")
            .feed(ring)
            .exits(1)
            .says("Failed: 10000 problems")
            .stdout
            .len()
            < 500 * LENGTH
    );

    let folder = Folder::repository(&[("end/c.yaml", &config_map("c", "v"))]);
    for number in 0..LENGTH {
        let next = if number + 1 == LENGTH {
            "end".to_owned()
        } else {
            (number + 1).to_string()
        };
        folder.write(
            &format!("{number}/app.yaml"),
            application(&format!("a{number}"), json!({"path": next})),
        );
    }
    folder
        .riskgate("tree --repo . --strict")
        .exits(0)
        .says("Passed: 1 root and 9999 members.");
}

#[test]
#[ignore = "needs Helm"]
fn an_application_that_generates_itself_without_end_is_stopped() {
    let offspring = |suffix: &str| {
        application("NAME", json!({"path": "chart"})).replace(
            "NAME",
            &format!("a{{{{ print .Release.Name {suffix} | sha256sum | trunc 12 }}}}"),
        )
    };
    let folder = Folder::repository(&[
        ("root.yaml", &application("root", json!({"path": "chart"}))),
        ("chart/Chart.yaml", CHART),
        ("chart/templates/a.yaml", &offspring("1")),
    ]);
    folder
        .riskgate("tree --repo .")
        .exits(2)
        .says("Application argocd/root generates applications from its own source without end");
    folder.write("chart/templates/b.yaml", offspring("2"));
    folder
        .riskgate("diff --base main")
        .exits(2)
        .says("without end");
}
