//! The record and the reports name who approved, and `record verify` checks that.

use super::*;
use crate::record::made_up::Record;

/// The entry of a server that counted each approval of `policy`.
fn entry(policy: &Value) -> Value {
    let digest = format!("sha256:{:x}", Sha256::digest(policy.to_string()));
    json!({"message": "policy", "policy_name": POLICY_NAME, "policy_digest": digest, "policy": policy, "approvals": policy["spec"]["approvals"]})
}

#[test]
#[ignore = "needs ssh-keygen"]
fn every_format_names_the_approvers_of_the_time_asked_about() {
    let desk = Desk::new(&["ann", "<b>ob"]);
    let keys = ["ann", "<b>ob"];
    let [first, second] = [(0.8, "ann"), (0.9, "<b>ob")]
        .map(|(max, key)| desk.signed(desk.policy(max, 1, &keys), &[key]));
    let record = Record::new("one")
        .add(0, entry(&first))
        .begins("seoul", "model-1", 0)
        .add(30, entry(&second))
        .look(0, 60);
    for (format, shown) in [
        (
            "text",
            "2027-01-01 00:30   <b>ob         2026-01-01 00:02   CR-60",
        ),
        ("csv", "approval,,CR-60,,,<b>ob,2026-01-01T00:02:00Z"),
        (
            "html",
            "<td><p>&lt;b&gt;ob</p></td><td><p>2026-01-01 00:02</p></td><td><p>CR-60</p></td>",
        ),
    ] {
        record
            .asked(&format!("-o {format} --at 2027-01-01T00:40:00Z"))
            .exits(0)
            .says(shown)
            .omits("00:01");
    }
    let policies = record.asked("-o json").json()["policies"].take();
    assert_eq!(policies[0]["until"], policies[1]["from"]);
    assert_eq!(policies[0]["approvals"], first["spec"]["approvals"]);

    desk.write("m.json", &monitor("m", json!({})));
    let report = |policy: &Value| {
        desk.write("policy.json", policy);
        desk.folder
            .riskgate("fleet m.json --policy policy.json -o html")
    };
    report(&second)
        .says("It is approved by &lt;b&gt;ob at 2026-01-01T00:02:00Z: CR-60")
        .omits("is not approved");
    let edited = with_spec_of(&second, json!({"enforcement": "warn"}));
    report(&edited)
        .says("This policy is not approved")
        .omits("It is approved");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_forged_approval_fails_although_the_chain_is_whole() {
    let desk = Desk::new(&["ann", "eve"]);
    let good = desk.signed(desk.policy(0.8, 1, &["ann"]), &["ann"]);
    let verify = |second: Value| {
        let record = Record::new("one").add(1, entry(&good)).add(2, second);
        desk.folder.write("export", record.text());
        desk.folder.riskgate("record verify export")
    };
    verify(entry(&recalling(&good, json!({}))))
        .exits(0)
        .says("2 approvals")
        .omits("Note");

    let raised = with_spec_of(&good, json!({"enforcement": "warn"}));
    let mut reworded = good.clone();
    reworded["spec"]["approvals"][0]["reason"] = "CR-99".into();
    for (forged, why) in [
        (
            entry(&raised),
            "the approval by ann is not genuine: it is for other content",
        ),
        (
            entry(&reworded),
            "the approval by ann is not genuine: its signature does not verify",
        ),
        (
            patched(entry(&raised), json!({"approvals": null})),
            "too few of its policy's approvers have signed",
        ),
        (
            entry(&desk.signed(raised.clone(), &["eve"])),
            "too few of its policy's approvers have signed",
        ),
        (
            patched(entry(&good), json!({"policy": raised})),
            "its policy does not have its policy_digest",
        ),
        (
            patched(entry(&good), json!({"policy": null})),
            "it has approvals, and no policy",
        ),
        (
            patched(entry(&good), json!({"approvals": "ann"})),
            "it cannot be read",
        ),
    ] {
        verify(forged)
            .exits(1)
            .says(&format!("export:3: entry 2: {why}"));
    }
    verify(entry(&desk.signed(desk.policy(0.9, 1, &["eve"]), &["eve"])))
        .says("Note: entry 2: the approvers of the policy before it did not sign");
}
