//! `policy approve`, and what the other commands say of a draft.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use super::*;

const UNCHANGED: &str = "nothing was signed, and new.json is as it was";

/// With `old.json`, which ann and bob have signed, and `new.json`, which raises its limit and still has their entries.
fn desk_with_a_change() -> Desk {
    let desk = Desk::new(&["ann", "ann2", "bob", "eve"]);
    let old = desk.signed(desk.policy(0.8, 2, &["ann", "bob"]), &["ann", "bob"]);
    desk.write("old.json", &old);
    desk.write(
        "new.json",
        &with_spec_of(
            &old,
            json!({"channels": {"staging": {"threshold": {"max": 0.9}}}}),
        ),
    );
    desk
}

fn approving(desk: &Desk, key: &str) -> Command {
    desk.approve(&format!(
        "new.json --old old.json --reason CR-61 --key {key}"
    ))
}

fn is_admitted(desk: &Desk) -> bool {
    desk.folder
        .riskgate("check new.json --old old.json --allow-empty")
        .code
        == 0
}

#[test]
#[ignore = "needs ssh-keygen"]
fn each_signer_sees_the_change_and_who_is_still_missing() {
    let desk = desk_with_a_change();
    approving(&desk, "ann")
        .feed("y\n")
        .exits(0)
        .says("Loosened: staging's highest threshold goes from 0.80 to 0.90")
        .says("Sign this as ann")
        .says("needs the approval of 2 of its approvers, and has 1; not signed by bob");
    approving(&desk, "ann --yes")
        .run()
        .exits(0)
        .says("not signed by bob");
    assert!(!is_admitted(&desk));
    approving(&desk, "bob")
        .feed("YES\r\n")
        .exits(0)
        .says("It has all the approvals that it needs");
    let approvals = &desk.read("new.json")["spec"]["approvals"];
    assert_eq!(each(approvals, "by"), ["ann", "bob"]);
    assert_eq!(each(approvals, "reason"), ["CR-61"; 2]);
    assert!(is_admitted(&desk));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_new_key_or_a_new_name_is_signed_for_both_quorums() {
    let desk = Desk::new(&["ann", "ann2"]);
    let old = desk.signed(desk.policy(0.8, 1, &["ann"]), &["ann"]);
    desk.write("old.json", &old);
    desk.write("new.json", &desk.policy(0.8, 1, &["ann2"]));
    approving(&desk, "ann --yes")
        .run()
        .exits(0)
        .says("Tightened: ann may no longer approve with the key SHA256:")
        .says("Loosened: ann may now approve");
    // Without the old policy, the entry by the old key stays all the same.
    desk.approve("new.json --key ann2 --reason CR-61 --yes")
        .run()
        .exits(0)
        .says("this is all of it:\napiVersion: ")
        .says("max: 0.8")
        .says("neither its approvers nor a soak were checked");
    assert!(is_admitted(&desk));
    // So it does if the old policy is this very one, as after a merge.
    desk.write("merged.json", &desk.read("new.json"));
    desk.approve("new.json --old merged.json --key ann2 --reason CR-62 --yes")
        .run()
        .exits(0);
    assert!(is_admitted(&desk));

    let people = json!({"ann": null, "Dr Ann": old["spec"]["approvers"]["people"]["ann"]});
    desk.write(
        "new.json",
        &with_spec_of(&old, json!({"approvers": {"people": people}})),
    );
    approving(&desk, "ann --yes").run().exits(0);
    assert!(is_admitted(&desk));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_signer_sees_each_text_that_changes() {
    let desk = Desk::new(&["ann"]);
    for (file, evidence, expression) in [
        ("old.json", "VAL-1", "true"),
        ("new.json", "VAL-2", "1 < 2"),
    ] {
        let release = json!({"name": "R", "modelVersion": "m", "evidence": evidence});
        let rule = json!({"id": "r", "message": "No", "expression": expression});
        desk.write(
            file,
            &with_spec_of(
                &desk.policy(0.8, 1, &["ann"]),
                json!({"releases": [release], "rules": [rule]}),
            ),
        );
    }
    approving(&desk, "ann")
        .feed("n\n")
        .says("evidence goes from VAL-1 to VAL-2")
        .says("1 < 2");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn two_changes_in_one_second_follow_each_other() {
    let desk = Desk::new(&["ann"]);
    desk.write("old.json", &desk.policy(0.8, 1, &["ann"]));
    desk.write("new.json", &desk.policy(0.9, 1, &["ann"]));
    desk.approve("old.json --key ann --reason CR-60 --yes")
        .run()
        .exits(0);
    approving(&desk, "ann --yes").run().exits(0);
    assert!(is_admitted(&desk));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn whatever_goes_wrong_is_named_and_leaves_the_file_as_it_was() {
    let desk = desk_with_a_change();
    let before = desk.folder.read("new.json");
    let fails = |ran: Ran, code, cause: &str| {
        ran.exits(code).says(cause).says(UNCHANGED);
        assert_eq!(desk.folder.read("new.json"), before);
    };
    fails(
        approving(&desk, "ann").feed("no\n"),
        1,
        "the answer was not yes",
    );
    fails(approving(&desk, "ann").run(), 1, "there was no answer");
    fails(
        approving(&desk, "eve --yes").run(),
        2,
        "no approver has the key SHA256:",
    );
    fails(approving(&desk, "absent --yes").run(), 2, "No such file");
    fails(
        approving(&desk, "ann --yes")
            .env("PATH", "/nonexistent")
            .run(),
        2,
        "cannot run ssh-keygen; install OpenSSH",
    );

    let script = |name: &str, text: &str| {
        let path = desk.folder.write(name, format!("#!/bin/sh\n{text}\n"));
        std::fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        path
    };
    desk.keygen("-p -f ann -N open-sesame -P")
        .arg("")
        .run()
        .exits(0);
    let with_passphrase = |text: &str| {
        let mut command = approving(&desk, "ann --yes");
        command
            .env("SSH_ASKPASS", script("askpass", text))
            .env("SSH_ASKPASS_REQUIRE", "force")
            .run()
    };
    fails(with_passphrase("echo wrong"), 2, "incorrect passphrase");

    let real = desk
        .command("sh", "-c")
        .arg("command -v ssh-keygen")
        .run()
        .last_line();
    script(
        "bin/ssh-keygen",
        &format!(
            "{real} \"$@\" || exit\nfor last; do :; done\n[ \"$1\" = -l ] || echo U1NIU0lH > \"$last.sig\""
        ),
    );
    let path = format!("{}:/usr/bin:/bin", desk.folder.path("bin").display());
    fails(
        approving(&desk, "bob --yes").env("PATH", path).run(),
        2,
        "its signature is damaged",
    );

    desk.write(
        "recalled.json",
        &recalling(&desk.read("old.json"), json!({})),
    );
    fails(
        desk.approve("new.json --old recalled.json --key bob --reason x --yes")
            .run(),
        1,
        "[recall-dropped]",
    );

    with_passphrase("echo >> new.json; echo open-sesame")
        .exits(2)
        .says("something else has changed it meanwhile");
    assert_eq!(desk.folder.read("new.json"), before + "\n");
    with_passphrase("echo open-sesame").exits(0);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_file_keeps_its_encoding_its_comments_its_mode_and_its_link() {
    let desk = Desk::new(&["ann"]);
    let head = format!(
        "# 병동\r\nspec:\r\n  approvers:\r\n    people:\r\n      ann: {{keys: [\"{}\"]}}  # safety\r\n",
        desk.public("ann")
    );
    let tail = "\r\n  # Limits\r\n  channels: {prod: {}}";
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    desk.folder.link("link.yaml", "policy.yaml");
    for encode in encodings {
        let path = desk
            .folder
            .write("policy.yaml", encode(&format!("{head}{tail}")));
        std::fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        desk.approve("link.yaml --key ann --reason CR-60 --yes")
            .run()
            .exits(0);
        let bytes = std::fs::read(&path).unwrap();
        assert!(bytes.starts_with(&encode(&format!(
            "{head}  approvals:\r\n    - {{by: ann, at: \""
        ))));
        assert!(bytes.ends_with(&encode(&format!("}}\r\n{tail}"))[encode("").len()..]));
        assert_eq!(
            std::fs::metadata(&path).unwrap().permissions().mode() & 0o777,
            0o640
        );
        desk.folder
            .riskgate("policy validate policy.yaml")
            .says("It is approved by ann");
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_draft_can_be_validated_tested_and_compared() {
    let desk = desk_with_a_change();
    let case = json!({"name": "0.9 is allowed", "object": monitor("m", json!({"highRiskThreshold": 0.9})), "expect": {"allowed": true, "rules": []}});
    desk.write(
        "cases.json",
        &json!({"policy": "new.json", "cases": [case]}),
    );
    for command in [
        "validate new.json",
        "test cases.json",
        "diff old.json new.json",
    ] {
        desk.folder
            .riskgate(&format!("policy {command}"))
            .exits(0)
            .says("needs the approval of 2 of its approvers, and has 0; not signed by ann, bob")
            .says("the approval by ann does not count: it is for other content");
    }
}

#[test]
#[ignore = "needs ssh-keygen, Helm and kustomize"]
fn only_a_change_that_the_base_s_approvers_signed_may_bring_its_edits() {
    let desk = Desk::new(&["ann"]);
    let site = |threshold| monitor("m", json!({"highRiskThreshold": threshold}));
    for (approvers, code) in [(&["ann"][..], 0), (&[], 1)] {
        let base = desk.signed(desk.policy(0.8, 1, approvers), approvers);
        let repository = Folder::repository(&[
            ("policy.json", &base.to_string()),
            ("app.json", &application_of_folder("sites")),
            ("sites/m.json", &site(0.8).to_string()),
        ]);
        repository.write("policy.json", desk.policy(0.9, 1, &["ann"]).to_string());
        repository.write("sites/m.json", site(0.9).to_string());
        let commands = ["check sites", "diff"]
            .map(|command| format!("{command} --base main --policy policy.json"));
        for command in &commands {
            repository
                .riskgate(command)
                .exits(1)
                .says("policy-unapproved")
                .says("merge the change to the policy first");
        }
        let key = desk.folder.path("ann");
        repository
            .riskgate(&format!(
                "policy approve policy.json --base main --reason CR-61 --yes --key {}",
                key.display()
            ))
            .exits(0)
            .says("from 0.80 to 0.90");
        for command in &commands {
            let ran = repository
                .riskgate(command)
                .exits(code)
                .says("approved by ann at")
                .omits("policy-unapproved");
            assert_eq!(
                ran.mentions("merge the change to the policy first"),
                code == 1
            );
        }
    }
}
