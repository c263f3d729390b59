//! A policy whose rules take long can still be replaced.

use crate::support::*;

#[test]
#[ignore = "needs a control plane and Helm"]
fn the_preview_of_a_costly_policy_is_cut_short_and_the_policy_can_be_replaced() {
    let nest = |body, name| format!("[0,1,2,3,4,5,6,7,8,9].all({name}, {body})");
    let expression = ["a", "b", "c", "d", "e"].iter().fold("true".into(), nest);
    let rule = |n| json!({"id": format!("r{n}"), "expression": expression, "message": "m"});
    let policy = |rules: Value| {
        let spec = json!({"channels": {"staging": {}}, "rules": rules});
        format!("spec: {spec}")
    };
    let costly = policy((0..100).map(rule).collect());

    let cluster = Cluster::with_crd();
    for number in 0..200 {
        cluster.create(MONITORS, &monitor(&format!("m{number}"), json!({})));
    }
    cluster.store_policy(&costly);
    let cluster = cluster.connected_to_chart("--take-ownership --force-conflicts");
    cluster.sync_volumes();
    let server = Server::start(&mut cluster.container(cluster.port, ""));
    server.await_metric("cache_current", 1.0);
    cluster.service.point_at(server.port);

    let dry_run = |text: &str| cluster.replace_policy("--dry-run=server", text);
    eventually("a preview is cut short", || {
        dry_run(&costly)
            .mentions("this preview is incomplete, as it was stopped at the limit of 3 s")
    });
    until("there is no conflict", || {
        Some(dry_run(&policy(json!([])))).filter(|ran| !ran.mentions("Conflict"))
    })
    .exits(0)
    .says("Loosened");
}
