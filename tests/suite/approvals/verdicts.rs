//! The webhook, `check --base` and `diff` give one verdict on a change to a signed policy.

use super::*;

/// A cluster and a repository that have the same policy.
struct Fleet {
    cluster: Cluster,
    _replica: Server,
    repository: Folder,
}

impl Fleet {
    fn new(policy: &Value) -> Self {
        let cluster = Cluster::with_policy(&policy.to_string(), UNGUARDED);
        let repository = Folder::repository(&[
            ("app.json", &application_of_folder("deployed")),
            ("deployed/policy.json", &policy.to_string()),
        ]);
        Self {
            _replica: cluster.start_replica(""),
            cluster,
            repository,
        }
    }

    /// Each command has the policy once as the file of `--policy`, and once only as an object that is deployed.
    fn verdicts(&self, policy: &Value) -> Vec<Ran> {
        self.repository
            .write("deployed/policy.json", policy.to_string());
        self.repository.write("other/empty.yaml", "");
        let commands = [
            "check deployed --base main --allow-empty",
            "check other --base main --allow-empty --policy deployed/policy.json",
            "diff --base main --not-deployed other/*",
            "diff --base main --not-deployed other/* --policy deployed/policy.json",
        ];
        let mut verdicts = Vec::from(commands.map(|command| self.repository.riskgate(command)));
        verdicts.push(
            self.cluster
                .replace_policy("--dry-run=server", &policy.to_string()),
        );
        verdicts
    }

    #[track_caller]
    fn refuses(&self, policy: &Value, reasons: &[&str]) {
        for verdict in self.verdicts(policy) {
            let verdict = verdict.exits(1).says("policy-unapproved");
            reasons
                .iter()
                .fold(verdict, |verdict, reason| verdict.says(reason));
        }
    }

    /// And puts it in force in both.
    #[track_caller]
    fn admits(&self, policy: &Value) {
        for verdict in self.verdicts(policy) {
            verdict.exits(0);
        }
        self.cluster.set_policy(&policy.to_string());
        self.repository.commit();
    }
}

#[test]
#[ignore = "needs an API server and ssh-keygen"]
fn only_a_quorum_of_the_people_in_force_changes_a_policy() {
    let desk = Desk::new(&["ann", "ann2", "bob", "cho", "dee", "eve"]);
    let keys = ["ann", "ann2", "bob", "cho"];
    let at_most = |max| desk.policy(max, 2, &keys);
    let first = desk.signed(at_most(0.95), &["ann", "bob"]);
    let fleet = Fleet::new(&first);

    // The cluster never sees the change in the middle, and gets the last together with a later recall.
    desk.signed(at_most(0.85), &["ann", "bob"]);
    let signed = desk.signed(at_most(0.8), &["bob", "cho"]);
    let in_force = recalling(&signed, json!({}));
    fleet.admits(&in_force);

    let raised = recalling(&at_most(0.9), json!({}));
    let none = "2 of its approvers, and has 0; not signed by ann, bob, cho";
    let one = "2 of its approvers, and has 1; not signed by bob, cho";
    let none_in_force = "2 of the approvers in force, and has 0";
    fleet.refuses(&raised, &[none]);
    let with_old_entries = with_spec_of(&raised, json!({"approvals": signed["spec"]["approvals"]}));
    fleet.refuses(&with_old_entries, &[none, "it is for other content"]);
    fleet.refuses(&desk.signed(raised.clone(), &["ann"]), &[one]);
    fleet.refuses(&desk.signed(raised.clone(), &["ann", "ann2"]), &[one]);
    let own_key = recalling(&desk.policy(0.9, 1, &["ann", "eve"]), json!({}));
    fleet.refuses(&desk.signed(own_key, &["eve"]), &[none_in_force]);
    fleet.refuses(
        &with_spec_of(&in_force, json!({"approvers": null})),
        &[none_in_force],
    );
    fleet.refuses(
        &recalling(&first, json!({})),
        &[none, "this may be an old file"],
    );
    fleet.refuses(&recalling(&signed, json!({"lifted": "Cleared"})), &[none]);

    let another = desk.signed(
        patched(raised.clone(), json!({"metadata": {"name": "another"}})),
        &["ann", "bob"],
    );
    let mut borrowed = with_spec_of(&raised, json!({"approvals": another["spec"]["approvals"]}));
    fleet.refuses(&borrowed, &[none, "it is for other content"]);
    // Also if the name is all that differs in the text that was signed.
    for (index, key) in ["ann", "bob"].into_iter().enumerate() {
        let approval = &mut borrowed["spec"]["approvals"][index];
        approval["content"] = content(&raised).into();
        approval["signature"] = desk
            .signature(&signed_text(&another, approval), key, "riskgate-policy")
            .into();
    }
    fleet.refuses(&borrowed, &[none, "for another name of the policy"]);

    let mut recalled_again = in_force.clone();
    let second = json!({"name": "CAPA-2", "reason": "Crashes", "imageTags": ["v9"]});
    recalled_again["spec"]["recalls"]
        .as_array_mut()
        .unwrap()
        .push(second);
    fleet.admits(&recalled_again);

    let rotated = with_spec_of(
        &desk.policy(0.8, 1, &["dee"]),
        json!({"recalls": recalled_again["spec"]["recalls"]}),
    );
    fleet.refuses(
        &desk.signed(rotated.clone(), &["ann", "bob"]),
        &["1 of its approvers, and has 0; not signed by dee"],
    );
    let rotated = desk.signed(rotated, &["ann2", "cho", "dee"]);
    fleet.admits(&rotated);
    assert_eq!(
        each(&status_once(&fleet.cluster, "InForce")["approvals"], "by"),
        ["ann", "cho", "dee"]
    );
    fleet.admits(&desk.signed(with_spec_of(&rotated, json!({"approvers": null})), &["dee"]));
}

#[test]
#[ignore = "needs an API server, kustomize and ssh-keygen"]
fn a_signature_outlasts_kustomize_and_server_side_apply() {
    let desk = Desk::new(&["ann"]);
    let fleet = project_file("examples/fleet/policy.yaml");
    let approvers = format!(
        "spec:\n  approvers:\n    people:\n      ann:\n        keys: [{}]\n",
        desk.public("ann")
    );
    desk.folder
        .write("policy.yaml", fleet.replacen("spec:\n", &approvers, 1));
    desk.folder.write(
        "kustomization.yaml",
        "resources: [policy.yaml]\nnamespace: ward\nlabels: [{pairs: {team: safety}}]\n",
    );
    let cluster = Cluster::with_policy(&policy("first", 0.9), UNGUARDED);
    let _replica = cluster.start_replica("");
    let deliver = || {
        let built = desk.command("kustomize", "build").run().exits(0).stdout;
        cluster
            .kubectl("apply --server-side --force-conflicts -f -")
            .feed(built)
    };
    // Server-side apply would leave the first policy's channel to its own manager.
    cluster.set_policy(&fleet);
    deliver().exits(1).says("policy-unapproved");

    // Delivery would alter each of these reasons unless it is quoted, and sends the emptied mapping as null.
    for (from, to, reason) in [
        ("", "", "2027-01-15"),
        (
            "  sites:\n",
            "  sites:\n    new-01: {threshold: {max: 0.8}}\n",
            "no",
        ),
        ("new-01: {threshold: {max: 0.8}}", "new-01: {}", "0.90"),
    ] {
        desk.folder
            .write("old.yaml", desk.folder.read("policy.yaml"));
        desk.folder.write(
            "policy.yaml",
            desk.folder.read("old.yaml").replacen(from, to, 1),
        );
        desk.approve(&format!(
            "policy.yaml --old old.yaml --key ann --yes --reason {reason}"
        ))
        .run()
        .exits(0);
        deliver().exits(0);
        assert_eq!(
            each(&status_once(&cluster, "InForce")["approvals"], "reason"),
            [reason]
        );
    }
    desk.folder.edit(
        "policy.yaml",
        "- name: R-13\n",
        "- name: R-13\n      recalled: Under-scores\n",
    );
    deliver().exits(0);
    let digest = status_once(&cluster, "InForce")["digest"].take();
    desk.folder
        .riskgate("policy validate policy.yaml")
        .says(digest.as_str().unwrap());
}
