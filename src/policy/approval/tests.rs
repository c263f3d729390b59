use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use ssh_key::encoding::Encode;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, PrivateKey};

use super::*;
use crate::manifest::Source;
use crate::policy::random::{RandomEdit, RandomPolicy};
use crate::testing::{now, patched, policy};

/// The key `a` is made of that letter, so no private key is kept anywhere.
fn key(letter: char) -> PrivateKey {
    Ed25519Keypair::from_seed(&[letter as u8; 32]).into()
}

/// Each person is one letter, and has the key of that letter.
fn approvers(people: &str, quorum: usize) -> Value {
    let person = |letter: char| {
        let key = key(letter).public_key().to_openssh().unwrap();
        (letter.to_string(), json!({"keys": [key]}))
    };
    json!({"quorum": quorum, "people": Value::from_iter(people.chars().map(person))})
}

fn draft(people: &str, max: f64) -> Value {
    let mut spec = json!({"channels": {"prod": {"threshold": {"max": max}}}});
    if !people.is_empty() {
        spec["approvers"] = approvers(people, 1);
    }
    json!({"metadata": {"name": "p"}, "spec": spec})
}

fn load(json: &Value) -> Policy {
    policy(&json.to_string())
}

fn minute(minute: i64) -> Timestamp {
    now() + SignedDuration::from_mins(minute - 100)
}

fn approval(policy: &Policy, by: char, at: i64) -> Approval {
    let mut approval = Approval {
        by: by.to_string(),
        at: minute(at).to_string(),
        reason: "CR-1".to_owned(),
        content: policy.content().to_owned(),
        signature: String::new(),
    };
    let text = approval.signed_text(policy);
    let signature = key(by).sign(SIGNATURE_NAMESPACE, HashAlg::Sha512, text.as_bytes());
    approval.signature = BASE64_STANDARD.encode(signature.unwrap().encode_vec().unwrap());
    approval
}

fn signed(json: Value, signers: &[(char, i64)]) -> Value {
    let policy = load(&json);
    let approvals = signers.iter().map(|(by, at)| approval(&policy, *by, *at));
    patched(
        json,
        json!({"spec": {"approvals": Vec::from_iter(approvals)}}),
    )
}

fn recalling(json: Value) -> Value {
    let recall = json!({"name": "C", "reason": "Bad", "modelVersions": ["m"]});
    patched(json, json!({"spec": {"recalls": [recall]}}))
}

/// A server that is offered one policy after another.
#[derive(Default)]
struct Server {
    in_force: Option<Policy>,
    state: ApprovalState,
    trust: Option<String>,
}

impl Server {
    fn offer(&mut self, json: &Value) -> Result<(), String> {
        let new = load(json);
        let succession = Succession {
            in_force: self.in_force.as_ref(),
            state: self.state.clone(),
            trust: self.trust.as_deref(),
            now: now(),
        };
        self.state = succession.judge(&new).map_err(|findings| {
            Vec::from_iter(findings.iter().map(ToString::to_string)).join("\n")
        })?;
        self.in_force = Some(new);
        Ok(())
    }

    #[track_caller]
    fn takes(&mut self, json: &Value) -> &mut Self {
        assert_eq!(self.offer(json), Ok(()));
        self
    }

    #[track_caller]
    fn refuses(&mut self, json: &Value, why: &str) -> &mut Self {
        let refusal = self.offer(json).unwrap_err();
        assert!(refusal.starts_with("[policy-unapproved]"), "{refusal}");
        assert!(refusal.contains(why), "{refusal}");
        self
    }
}

const OLD_FILE: &str = "this may be an old file";

#[test]
fn an_old_file_stays_old_after_the_newest_approval_has_left_the_policy() {
    let first = signed(draft("ab", 0.8), &[('a', 1), ('b', 5)]);
    let between = signed(draft("ab", 0.9), &[('a', 3)]);
    Server::default()
        .takes(&first)
        .takes(&signed(draft("ab", 0.8), &[('a', 1)]))
        .refuses(&between, OLD_FILE)
        .refuses(&signed(draft("ab", 0.9), &[('a', 5)]), OLD_FILE)
        .takes(&signed(draft("", 0.8), &[('a', 6)]))
        .takes(&draft("", 0.7))
        .refuses(&first, OLD_FILE);
}

#[test]
fn an_entry_that_does_not_count_refuses_nothing_and_outdates_nothing() {
    let with_junk = signed(draft("ab", 0.8), &[('a', 1), ('x', 50), ('b', 500)]);
    let next = signed(draft("ab", 0.9), &[('a', 2)]);
    let mut server = Server::default();
    assert_eq!(server.takes(&with_junk).state.approvals.len(), 1);
    assert_eq!(server.state, ApprovalState::of(&load(&with_junk), now()));
    server
        .refuses(&signed(draft("ab", 0.9), &[('b', 101)]), "is in the future")
        .takes(&next);
}

#[test]
fn a_skipped_change_of_approvers_is_missed() {
    let rotated = signed(draft("b", 0.8), &[('a', 2), ('b', 2)]);
    let later = signed(draft("b", 0.9), &[('b', 3)]);
    Server::default()
        .takes(&signed(draft("a", 0.8), &[('a', 1)]))
        .refuses(
            &later,
            "1 of the approvers in force, and has 0; not signed by a",
        )
        .takes(&rotated)
        .takes(&recalling(rotated))
        .takes(&recalling(later));
}

#[test]
fn trust_takes_one_content_until_another_is_in_force() {
    let unsigned = draft("b", 0.9);
    let mut server = Server::default();
    server.takes(&signed(draft("a", 0.8), &[('a', 1)]));
    server.trust = Some(load(&unsigned).content().to_owned());
    server
        .refuses(&draft("b", 0.95), "not signed by a")
        .takes(&unsigned);
    assert_eq!(server.state.trusted_content, server.trust);

    let trust = server.trust.take();
    server
        .takes(&recalling(unsigned.clone()))
        .takes(&recalling(signed(draft("b", 0.7), &[('b', 2)])));
    assert_eq!(server.state.trusted_content, None);
    // As a rollback of the chart would.
    server.trust = trust;
    server.refuses(&recalling(unsigned), "not signed by b");
}

#[test]
fn trust_drops_no_recall() {
    let mut server = Server::default();
    server.takes(&recalling(signed(draft("a", 0.8), &[('a', 1)])));
    server.trust = Some(load(&draft("b", 0.9)).content().to_owned());
    let refusal = server.offer(&draft("b", 0.9)).unwrap_err();
    assert!(refusal.starts_with("[recall-dropped]"), "{refusal}");
}

#[test]
fn a_signed_policy_that_the_record_has_lost_is_followed_only_by_its_own_content() {
    let lost = signed(draft("a", 0.8), &[('a', 1)]);
    let mut server = Server::default();
    server.takes(&lost).in_force = None;
    server
        .refuses(&draft("", 0.9), "cannot be read from the record")
        .takes(&lost);
}

/// The entries of `recalls` that are in force, and the `recalled` of each release that approves versions.
fn without_recalls(mut spec: Value) -> Value {
    spec.as_object_mut().unwrap().remove("recalls");
    for release in spec["releases"].as_array_mut().unwrap() {
        let release = release.as_object_mut().unwrap();
        if release.contains_key("imageTags") || release.contains_key("preprocessingVersions") {
            release.remove("recalled");
        }
    }
    spec
}

#[test]
fn any_change_but_a_further_recall_voids_the_approvals() {
    let (mut voided, mut recalled, mut dropped) = (0, 0, 0);
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let before = RandomPolicy::new(rng);
        let after = before.changed(rng);
        if before.load().is_none() || after.load().is_none() || before.spec() == after.spec() {
            continue;
        }
        let unsigned =
            json!({"spec": patched(before.spec(), json!({"approvers": approvers("a", 1)}))});
        let old = signed(unsigned, &[('a', 1)]);
        let mut new = json!({"spec": after.spec()});
        for key in ["approvers", "approvals"] {
            new["spec"][key] = old["spec"][key].clone();
        }
        let outcome = Server::default().takes(&old).offer(&new);
        let context = format!("seed {seed}: {outcome:?}\n{before}\n{after}");
        if without_recalls(before.spec()) != without_recalls(after.spec()) {
            assert!(
                outcome.is_err_and(|why| why.contains("for other content")),
                "{context}"
            );
            voided += 1;
        } else if let Err(why) = outcome {
            assert!(!why.contains("policy-unapproved"), "{context}");
            dropped += 1;
        } else {
            let (old, new) = (load(&old), load(&new));
            for _ in 0..50 {
                let edit = RandomEdit::new(rng);
                // A monitor that is recalled may be stopped, whatever else it breaks.
                let is_freed = !edit.errors(&old).is_empty() && edit.errors(&new).is_empty();
                assert!(
                    !is_freed
                        || edit
                            .stored()
                            .is_some_and(|stored| new.is_under_recall(stored.desired())),
                    "{context}"
                );
            }
            recalled += 1;
        }
    }
    assert!(
        voided > 300 && recalled > 10 && dropped > 5,
        "{voided}, {recalled}, {dropped}"
    );
}

#[test]
fn what_the_random_policies_lack_is_signed_too() {
    let release = json!({"name": "R", "modelVersion": "m", "imageTags": ["v"]});
    let with = |fields| json!({"spec": {"releases": [patched(release.clone(), fields)]}});
    let lifted = |reason| json!({"spec": {"recalls": [{"name": "C", "reason": reason, "modelVersions": ["m"], "lifted": "Cleared"}]}});
    let changes = [
        json!({}),
        json!({"metadata": {"name": "q"}}),
        json!({"spec": {"approvers": approvers("ab", 2)}}),
        json!({"spec": {"approvers": approvers("abc", 1)}}),
        with(json!({})),
        with(json!({"soak": {"days": 7}})),
        with(json!({"recalled": "Bad", "lifted": "Cleared"})),
        with(json!({"imageTags": null})),
        with(json!({"imageTags": null, "recalled": "Bad"})),
        lifted("Bad"),
        lifted("Worse"),
    ];
    let content = |change: &Value| {
        load(&patched(draft("ab", 0.8), change.clone()))
            .content()
            .to_owned()
    };
    let contents = std::collections::BTreeSet::from_iter(changes.iter().map(content));
    assert_eq!(contents.len(), changes.len());

    for same in [
        recalling(json!({})),
        json!({"spec": {"recalls": [], "approvals": []}}),
        json!({"metadata": {"labels": {"team": "a"}}}),
    ] {
        assert_eq!(content(&same), content(&json!({})), "{same}");
    }
}

#[test]
fn a_recall_that_would_need_signing_is_told_the_way_that_needs_none() {
    let with = |release| patched(draft("a", 0.8), json!({"spec": {"releases": [release]}}));
    let mut policy = signed(with(json!({"name": "R", "modelVersion": "m"})), &[('a', 1)]);
    let mut server = Server::default();
    server.takes(&policy);
    policy["spec"]["releases"][0]["recalled"] = "Bad".into();
    server.refuses(&policy, "releases[0].recalled: this is a change to the releases; an entry of `recalls` needs no approval");
}

#[test]
fn no_signature_is_looked_at_for_a_monitor() {
    let policy = load(&signed(draft("a", 0.8), &[('a', 1)]));
    let rng = &mut Rng::with_seed(1);
    let refused = (0..100).filter(|_| !RandomEdit::new(rng).errors(&policy).is_empty());
    assert!(refused.count() > 0);
    let Verified { content, signers } = &policy.verified;
    assert!(content.get().is_none() && signers.get().is_none());
    assert!(Succession::after(None, now()).judge(&policy).is_ok());
    assert!(signers.get().is_some());
}

#[test]
fn an_approval_is_written_into_any_usual_layout_and_nothing_else_moves() {
    // `@` stands for the approvers, `<` for an entry that is out of date, and `>` for the new one.
    let table = [
        (
            "spec:\n    approvers: @ # who\n\n    # limits\n    channels: {a: {}}",
            "spec:\n    approvers: @ # who\n    approvals:\n      - >\n\n    # limits\n    channels: {a: {}}",
        ),
        (
            "spec:\r\n  channels: {a: {}}\r\n  approvers:\r\n    @",
            "spec:\r\n  channels: {a: {}}\r\n  approvers:\r\n    @\r\n  approvals:\r\n    - >",
        ),
        (
            "spec:\n  approvals: # signed\n  - <\n  # next\n  - <\n  approvers: @\n  channels: {a: {}}\n",
            "spec:\n  approvals: # signed\n  # next\n  - >\n  approvers: @\n  channels: {a: {}}\n",
        ),
        (
            "spec:\n  channels: {a: {}}\n  approvals:\n    - by: a\n      at: t\n      reason: |\n        a - b\n      content: c\n      signature: s\n# end\n",
            "spec:\n  channels: {a: {}}\n  approvals:\n    - >\n# end\n",
        ),
        (
            "spec:\r\n  channels: {a: {}}\n  approvals:\n  - # CR-59\n    <\n",
            "spec:\r\n  channels: {a: {}}\n  approvals:\r\n  - >\n",
        ),
        (
            "spec:\n  channels: {a: {}}\n  approvals: [] # none\n",
            "spec:\n  channels: {a: {}}\n  approvals: [>] # none\n",
        ),
        (
            "spec: {channels: {a: {}}, approvals: [<, # old\n  <]}",
            "spec: {channels: {a: {}}, approvals: [ # old\n  >]}",
        ),
        (
            "{\n  \"spec\": {\n    \"channels\": {\"a\": {}}\n  }\n}\n",
            "{\n  \"spec\": {\n    \"approvals\": [>],\n    \"channels\": {\"a\": {}}\n  }\n}\n",
        ),
    ];
    let stale = r#"{"by": "a", "at": "t", "reason": "a }, b", "content": "c", "signature": "s"}"#;
    let entry = regex::Regex::new(r#"\{"?by"?: "?a"?, "?at"?: "2027[^}]*\}"#).unwrap();
    let fill = |text: &str| text.replace('@', &approvers("a", 1).to_string());
    for (before, after) in table {
        let source = Source::new("p", fill(before).replace('<', stale));
        let policy = Policy::load(&source).unwrap();
        let edited = policy.with_approvals(&source, &[], &approval(&policy, 'a', 1));
        assert_eq!(
            entry.replace(edited.expect(before).1.text(), ">"),
            fill(after)
        );
    }
}

#[test]
fn a_layout_that_would_change_the_policy_is_refused() {
    let source = Source::new(
        "p",
        "spec:\n  <<: {approvals: &none []}\n  rules: *none\n  channels: {a: {}}\n",
    );
    let policy = Policy::load(&source).unwrap();
    let edited = policy.with_approvals(&source, &[], &approval(&policy, 'a', 1));
    assert!(edited.unwrap_err().message.contains("no anchor or alias"));
}

#[test]
fn approvers_that_cannot_work_are_mistakes() {
    let keys = approvers("a", 1)["people"]["a"].clone();
    let huge = json!([{"name": "C", "reason": "x".repeat(800 << 10), "modelVersions": ["m"]}]);
    for (spec, mistake) in [
        (
            json!({"approvers": {"quorum": 2}}),
            "quorum: can never be reached with 1 approver",
        ),
        (
            json!({"approvers": {"quorum": 0}}),
            "spec.approvers.quorum: ",
        ),
        (
            json!({"approvers": {"people": {"b": keys}}}),
            "one key cannot be two people",
        ),
        (
            json!({"approvers": {"people": {"a": null, "a\nb": keys}}}),
            "on one line",
        ),
        (json!({"recalls": huge}), "at most 768 KiB"),
    ] {
        let text = patched(draft("a", 0.8), json!({"spec": spec})).to_string();
        let error = Policy::load(&Source::new("p", text))
            .unwrap_err()
            .to_string();
        assert!(error.contains(mistake), "{error}");
    }
}
