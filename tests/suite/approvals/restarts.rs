//! A policy that gets past the webhook is never in force.

use super::*;

const QUICK: &str = "--shutdown-delay 0 --lease-duration 4";

/// With its one replica, which leads.
fn cluster_that_has_recorded(policy: &Value) -> (Cluster, Server) {
    let cluster = Cluster::with_policy(&policy.to_string(), UNGUARDED);
    let replica = cluster.start_replica(QUICK);
    recorded_policies(&cluster, 1);
    (cluster, replica)
}

/// Stores `policy` while the webhook for policies is not asked.
fn smuggle(cluster: &Cluster, policy: &Value) {
    let set_the_resource = |resource: &str| {
        let patch = json!([{"op": "replace", "path": "/webhooks/2/rules/0/resources", "value": [resource]}]);
        let mut kubectl =
            cluster.kubectl("patch validatingwebhookconfiguration riskgate --type json -p");
        kubectl.arg(patch.to_string()).run().exits(0);
    };
    set_the_resource("nothing");
    eventually("the policy is stored", || {
        cluster.replace_policy("", &policy.to_string()).code == 0
    });
    set_the_resource("thresholdpolicies");
    eventually("the webhook is asked again", || {
        cluster
            .replace_policy("--dry-run=server", "spec: {}")
            .mentions("webhook")
    });
}

#[track_caller]
fn assert_the_limit_is(cluster: &Cluster, max: f64) {
    let refusal = cluster.dry_run(&monitor("m", json!({"highRiskThreshold": 0.999})));
    assert!(
        refusal
            .as_ref()
            .is_err_and(|why| why.contains(&format!("above the maximum {max} "))),
        "{refusal:?}"
    );
}

#[test]
#[ignore = "needs an API server and ssh-keygen"]
fn the_last_good_policy_stays_through_every_restart() {
    let desk = Desk::new(&["ann", "eve"]);
    let first = recalling(
        &desk.signed(desk.policy(0.95, 1, &["ann"]), &["ann"]),
        json!({}),
    );
    let good = recalling(
        &desk.signed(desk.policy(0.8, 1, &["ann"]), &["ann"]),
        json!({}),
    );
    let (cluster, mut replica) = cluster_that_has_recorded(&first);
    cluster.set_policy(&good.to_string());
    let digest = recorded_policies(&cluster, 2)[1]["policy_digest"].take();

    let own_key = desk.signed(
        recalling(&desk.policy(0.99, 1, &["eve"]), json!({})),
        &["eve"],
    );
    for (policy, reason, why) in [
        (
            recalling(&desk.policy(0.99, 1, &[]), json!({})),
            "Unapproved",
            "not signed by ann",
        ),
        (first, "Unapproved", "this may be an old file"),
        (
            with_spec_of(&good, json!({"recalls": null})),
            "RecallDropped",
            "CAPA-1 is dropped",
        ),
        (
            with_spec_of(&good, json!({"misspelt": 1})),
            "Invalid",
            "misspelt",
        ),
        (
            own_key.clone(),
            "Unapproved",
            "of the approvers in force, and has 0",
        ),
    ] {
        replica.stop();
        smuggle(&cluster, &policy);
        replica = cluster.start_replica(QUICK);
        let status = status_once(&cluster, reason);
        assert!(
            status["conditions"][0]["message"]
                .as_str()
                .unwrap()
                .contains(why),
            "{status}"
        );
        assert_eq!(
            (&status["digest"], each(&status["approvals"], "by")),
            (&digest, vec!["ann"])
        );
        assert_the_limit_is(&cluster, 0.8);
        assert_eq!(replica.logged("loaded the policy").len(), 1);
    }
    replica.await_metric("reload_failing{what=\"policy\"}", 1.0);

    // No command takes the stored one for the policy in force, and its approvers gain nothing.
    cluster.folder.write(
        "m.json",
        monitor("m", json!({"highRiskThreshold": 0.9})).to_string(),
    );
    for command in [
        "check m.json --live",
        "audit",
        "check m.json --live --policy cluster:hospital-at-home",
    ] {
        cluster
            .tool(BINARY, command)
            .run_with_no_policy()
            .exits(2)
            .says("has not put the latest ThresholdPolicy");
    }
    cluster
        .replace_policy("", &desk.signed(own_key, &["eve"]).to_string())
        .exits(1)
        .says("is not approved");
    cluster.set_policy(
        &desk
            .signed(
                recalling(&desk.policy(0.7, 1, &["ann"]), json!({})),
                &["ann"],
            )
            .to_string(),
    );
    assert_the_limit_is(&cluster, 0.7);
    recorded_policies(&cluster, 3);
}

#[test]
#[ignore = "needs an API server and ssh-keygen"]
fn a_server_that_cannot_read_the_record_takes_no_policy() {
    let desk = Desk::new(&["ann"]);
    let good = desk.signed(desk.policy(0.8, 1, &["ann"]), &["ann"]);
    let (cluster, mut replica) = cluster_that_has_recorded(&good);
    eventually("the Lease names the record", || {
        cluster
            .kubectl("get lease riskgate -n riskgate -o yaml")
            .run()
            .mentions("samd.tirosh.ai/record")
    });
    replica.stop();
    smuggle(&cluster, &desk.policy(0.99, 1, &[]));

    let binding = cluster
        .kubectl("get clusterrolebinding riskgate-record -o yaml")
        .run()
        .exits(0)
        .stdout;
    cluster.kubectl("delete -f -").feed(&binding).exits(0);
    eventually("the right is gone", || {
        !cluster.allows(SERVICE_ACCOUNT, "list riskrecords")
    });
    let replica = Server::start(&mut cluster.container(cluster.port, QUICK));
    eventually("it has tried for a while", || {
        replica.logged("cannot read the record's last policy").len() > 3
    });
    assert_eq!(replica.admin("/readyz").status, 503);
    assert_eq!(replica.logged("loaded the policy"), NO_LINES);

    cluster.kubectl("create -f -").feed(&binding).exits(0);
    cluster.route_to(&replica);
    assert_the_limit_is(&cluster, 0.8);
}

#[test]
#[ignore = "needs an API server and ssh-keygen"]
fn a_replica_that_missed_a_change_of_keys_learns_it_from_the_record() {
    let desk = Desk::new(&["ann", "bob"]);
    let first = desk.signed(desk.policy(0.9, 1, &["ann"]), &["ann"]);
    let (cluster, leader) = cluster_that_has_recorded(&first);
    let relay = Relay::new();
    relay.point_at(cluster.port);
    let follower = Server::start(&mut cluster.container(relay.port, QUICK));
    follower.await_log("loaded the policy");

    relay.cut();
    cluster.set_policy(
        &desk
            .signed(desk.policy(0.85, 1, &["bob"]), &["ann", "bob"])
            .to_string(),
    );
    cluster.set_policy(
        &desk
            .signed(desk.policy(0.8, 1, &["bob"]), &["bob"])
            .to_string(),
    );
    let digest = status_once(&cluster, "InForce")["digest"].take();
    // The watch would replay both changes at once, and a replica looks only at the last.
    relay.point_at(cluster.port);
    eventually("the follower has the last policy", || {
        follower.logged("loaded the policy").last().unwrap()["policy_digest"] == digest
    });
    drop(leader);
    cluster.route_to(&follower);
    assert_the_limit_is(&cluster, 0.8);
}

#[test]
#[ignore = "needs an API server and ssh-keygen"]
fn the_chart_s_trust_replaces_lost_keys_once() {
    let desk = Desk::new(&["lost", "ann"]);
    let first = desk.signed(desk.policy(0.8, 1, &["lost"]), &["lost"]);
    let (cluster, mut replica) = cluster_that_has_recorded(&first);
    let rescue = desk.policy(0.9, 1, &["ann"]);
    let trusted = content(&rescue);
    desk.validate(&rescue)
        .says(&format!("Its content, which approvers sign, is {trusted}."));
    cluster
        .replace_policy("", &rescue.to_string())
        .exits(1)
        .says("not signed by lost");

    replica.stop();
    let cluster = cluster.connected_to_chart(&format!(
        "--force-conflicts {UNGUARDED} --set policy.trustContent={trusted}"
    ));
    replica = cluster.start_replica(QUICK);
    cluster.set_policy(&rescue.to_string());
    assert_eq!(status_once(&cluster, "InForce")["trustedContent"], trusted);
    assert_eq!(
        recorded_policies(&cluster, 2)[1]["trusted_content"],
        trusted
    );
    cluster.set_policy(
        &desk
            .signed(desk.policy(0.7, 1, &["ann"]), &["ann"])
            .to_string(),
    );
    assert_eq!(status_once(&cluster, "InForce").get("trustedContent"), None);
    recorded_policies(&cluster, 3);

    replica.stop();
    let _replica = cluster.start_replica(QUICK);
    cluster
        .replace_policy("", &rescue.to_string())
        .exits(1)
        .says("not signed by ann");
    cluster
        .tool(BINARY, "record verify --live")
        .run()
        .exits(0)
        .says("Verified the signatures of its policies: 2 approvals")
        .says("its policy was taken unsigned");
    cluster
        .tool(BINARY, "history --live")
        .run()
        .says("taken unsigned, by --trust-content");
}

#[test]
#[ignore = "needs an API server and ssh-keygen"]
fn a_file_is_held_to_the_policy_before_it_too() {
    let desk = Desk::new(&["ann"]);
    let cluster = Cluster::with_crd();
    let write = |policy: &Value| cluster.folder.write("policy.json", policy.to_string());
    let flags =
        "serve --tls-cert server.crt --tls-key server.key --policy policy.json --live --controller";
    let serve = || cluster.tool(BINARY, &format!("{flags} {QUICK}"));
    write(&desk.policy(0.8, 1, &["ann"]));
    serve().run().exits(2).says("not signed by ann");

    write(&desk.signed(desk.policy(0.8, 1, &["ann"]), &["ann"]));
    let mut server = Server::start(&mut serve());
    // An approval from a clock that is ahead counts once its time has come.
    desk.clock
        .set(Timestamp::now() - SignedDuration::from_secs(55));
    write(&desk.signed(desk.policy(0.7, 1, &["ann"]), &["ann"]));
    recorded_policies(&cluster, 2);

    write(&desk.policy(0.99, 1, &[]));
    server.await_error("of the approvers in force, and has 0");
    assert_eq!(server.logged("loaded the policy").len(), 2);
    server.stop();
    let server = Server::start(&mut serve());
    server.await_error("of the approvers in force, and has 0");
    assert_eq!(
        each(&json!(server.logged("loaded the policy")), "policy_digest"),
        [&recorded_policies(&cluster, 2)[1]["policy_digest"]]
    );
}
