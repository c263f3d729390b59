//! riskgate and `ssh-keygen -Y verify` take each other's signatures, and refuse the same.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const APPROVED: &str = "It is approved by ann";

/// A desk for each kind of key, which is called `ann` there.
fn kinds() -> impl Iterator<Item = (String, Desk)> {
    let software = [
        "ed25519",
        "ecdsa -b 256",
        "ecdsa -b 384",
        "ecdsa -b 521",
        "rsa -b 2048",
        "rsa -b 3072",
    ];
    let hardware = ["ed25519", "ecdsa -b 256"];
    let all = software
        .map(|kind| (kind, false))
        .into_iter()
        .chain(hardware.map(|kind| (kind, true)));
    all.map(|(kind, is_hardware)| {
        let desk = Desk::new(&[]);
        desk.make_a_key("ann", &format!("-t {kind}"));
        if is_hardware {
            desk.move_to_hardware("ann", true);
        }
        (format!("{kind}, in hardware: {is_hardware}"), desk)
    })
}

#[test]
#[ignore = "needs ssh-keygen"]
fn each_verifies_what_the_other_signs() {
    for (kind, desk) in kinds() {
        let draft = desk.policy(0.8, 1, &["ann"]);
        desk.validate(&desk.signed(draft.clone(), &["ann"]))
            .says(APPROVED)
            .omits("Not approved");

        desk.write("policy.json", &draft);
        desk.approve("policy.json --key ann --yes --reason")
            .arg("CR-60: 병동, \"two\"")
            .run()
            .exits(0);
        let approval = &desk.read("policy.json")["spec"]["approvals"][0];
        assert_eq!(approval["content"], content(&draft));
        assert!(desk.ssh_keygen_verifies(&draft, approval, "ann"), "{kind}");
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn no_edited_signature_counts_that_ssh_keygen_refuses() {
    let mut rng = fastrand::Rng::with_seed(26);
    for (kind, desk) in kinds() {
        let policy = desk.signed(desk.policy(0.8, 1, &["ann"]), &["ann"]);
        let genuine = &policy["spec"]["approvals"][0];
        let bytes = BASE64_STANDARD
            .decode(genuine["signature"].as_str().unwrap())
            .unwrap();
        let mut edits = vec![
            [&bytes[..], &[0]].concat(),
            bytes[..bytes.len() - 1].to_vec(),
        ];
        edits.extend((0..40).map(|_| {
            let mut edited = bytes.clone();
            edited[rng.usize(..bytes.len())] ^= 1 << rng.u8(..8);
            edited
        }));
        let signatures = edits
            .iter()
            .map(|bytes| json!({"signature": BASE64_STANDARD.encode(bytes)}));
        let fields = [
            json!({"reason": "CR-61"}),
            json!({"at": "2026-01-01T00:01:01Z"}),
        ];
        for edit in signatures.chain(fields) {
            let approval = patched(genuine.clone(), edit);
            let ran = desk
                .validate(&with_spec_of(&policy, json!({"approvals": [approval]})))
                .exits(0);
            let expected = desk.ssh_keygen_verifies(&policy, &approval, "ann");
            assert_eq!(ran.mentions(APPROVED), expected, "{kind}: {approval}");
            assert_eq!(
                ran.mentions("the approval by ann does not count: its signature"),
                !expected
            );
        }
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signature_for_git_approves_nothing() {
    let desk = Desk::new(&["ann"]);
    let draft = desk.policy(0.8, 1, &["ann"]);
    let approval = desk.approval(&draft, "ann", "git");
    assert!(!desk.ssh_keygen_verifies(&draft, &approval, "ann"));
    desk.validate(&with_spec_of(&draft, json!({"approvals": [approval]})))
        .says("was not made in the namespace riskgate-policy")
        .omits(APPROVED);
}

/// Here alone riskgate is the stricter.
#[test]
#[ignore = "needs ssh-keygen"]
fn a_hardware_key_counts_only_if_it_was_touched() {
    for kind in ["-t ed25519", "-t ecdsa"] {
        let desk = Desk::new(&[]);
        desk.make_a_key("ann", kind);
        desk.move_to_hardware("ann", false);
        let draft = desk.policy(0.8, 1, &["ann"]);
        let untouched = "its hardware key signed without being touched";
        desk.validate(&desk.signed(draft.clone(), &["ann"]))
            .says(untouched)
            .omits(APPROVED);

        desk.write("policy.json", &draft);
        desk.approve("policy.json --key ann --reason CR-60 --yes")
            .run()
            .exits(2)
            .says(untouched);
        assert_eq!(desk.read("policy.json"), draft);
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn any_other_key_is_a_mistake_with_its_line() {
    let desk = Desk::new(&["ann"]);
    desk.make_a_key("small", "-t rsa -b 1024");
    desk.keygen("-s ann -I ann ann.pub").run().exits(0);
    // Newer releases of OpenSSH cannot make a DSA key, and any four numbers will do.
    let dsa =
        BASE64_STANDARD.encode([&b"\0\0\0\x07ssh-dss"[..], &[0, 0, 0, 1, 5].repeat(4)].concat());
    let secret = desk.folder.read("ann");
    for (key, cause) in [
        (format!("ssh-dss {dsa}"), "is a key of the kind ssh-dss"),
        (desk.public("small"), "is an RSA key of 1024 bits"),
        (desk.public("ann-cert"), "is an SSH certificate"),
        (desk.public("ann")[..40].to_owned(), "is no SSH public key"),
        (
            format!("{0}\n{0}", desk.public("ann")),
            "is no SSH public key",
        ),
        (secret.clone(), "is a private key"),
    ] {
        let text = format!(
            "spec:\n  channels: {{a: {{}}}}\n  approvers:\n    people:\n      ann:\n        keys:\n          - {}\n",
            json!(key)
        );
        desk.folder.write("policy.yaml", text);
        desk.folder
            .riskgate("policy validate policy.yaml")
            .exits(2)
            .says(&format!(
                "policy.yaml:7:13: spec.approvers.people.ann.keys[0]: {cause}"
            ))
            .omits(secret.lines().nth(2).unwrap());
    }
}
