use crate::policy::testing::*;

/// A policy with one rule, `custom/r`, that has these keys besides its message.
fn with_rule(keys: &str) -> String {
    format!(
        "
spec:
  channels: {{prod: {{}}, dev: {{enforcement: warn}}}}
  releases:
    - {{name: Old, modelVersion: risk-24h-1.4.0}}
    - {{name: New, modelVersion: new}}
  recalls: [{{name: C-1, reason: Bad, imageTags: [bad]}}]
  rules: [{{id: r, message: Broken, {keys}}}]
"
    )
}

const TWO_REPLICAS: &str = "expression: 'object.spec.?desiredReplicas.orValue(2) >= 2'";
const ERROR: &str = "error [custom/r] spec: Broken";

fn replicas(count: u32) -> serde_json::Value {
    json!({"desiredReplicas": count})
}

fn relabel() -> serde_json::Value {
    json!({"metadata": {"labels": {"a": "b"}}})
}

/// Asserts that `expression` is true for the edit, and that its opposite is false.
#[track_caller]
fn assert_holds(case: impl Fn() -> Case, expression: &str) {
    let broken = |expression: &str| {
        let keys = format!(
            "operations: [create, update, delete], expression: {}",
            json!(expression)
        );
        let findings = case().under(&with_rule(&keys)).findings().into_iter();
        findings
            .filter(|finding| finding.rule.as_str() == "custom/r")
            .map(|finding| finding.problem)
            .collect::<Vec<_>>()
    };
    assert_eq!(broken(expression), [""; 0], "{expression}");
    assert_eq!(
        broken(&format!("!({expression})")),
        ["Broken"],
        "{expression}"
    );
}

#[test]
fn the_variables_of_a_create() {
    let case =
        || create(patched(relabel(), spec(json!({"highRiskThreshold": 1})))).by("kim", &["ops"]);
    for expression in [
        "object.metadata.name == 'm' && object.metadata.namespace == 'default'",
        "object.metadata.labels == {'a': 'b'} && size(object.metadata.annotations) == 1",
        "object.spec.highRiskThreshold - 0.5 == 0.5",
        "oldObject == null && !has(oldObject.spec) && oldRelease == null && !oldRecalled",
        "change.clinical && change.step == 0.0",
        "release == 'Old' && !recalled",
        "now == timestamp('2027-01-01T12:00:00Z') && now.getHours('Asia/Seoul') == 21",
        "user.name == 'kim' && user.groups == ['ops']",
    ] {
        assert_holds(case, expression);
    }
}

#[test]
fn the_variables_of_an_update() {
    let old = json!({"highRiskThreshold": 0.75, "desiredImageTag": "bad", "desiredReplicas": 2});
    let new =
        json!({"highRiskThreshold": 0.8, "desiredImageTag": "1", "desiredModelVersion": "new"});
    for expression in [
        "oldObject.spec.desiredReplicas + 1 == 3",
        "change.clinical && change.step == 0.05",
        "oldRelease == 'Old' && release == 'New' && oldRecalled && !recalled",
    ] {
        assert_holds(|| update(old.clone(), spec(new.clone())), expression);
    }
    assert_holds(
        || update(json!({}), relabel()),
        "!change.clinical && change.step == 0.0",
    );
}

#[test]
fn the_variables_of_a_delete() {
    let expression = "object == null && release == null && oldRelease == 'Old' && oldObject.metadata.name == 'm' && change.clinical";
    assert_holds(|| delete(json!({})), expression);
}

#[test]
fn a_finding_has_the_rules_field_and_its_computed_message() {
    let finding = |more: &str| {
        create(spec(replicas(1))).under(&with_rule(&format!("{TWO_REPLICAS}, {more}")))
    };
    finding("field: spec.desiredReplicas").gets(&["error [custom/r] spec.desiredReplicas: Broken"]);
    finding("field: 'metadata.labels[example.com/owner]'")
        .gets(&["error [custom/r] metadata.labels[example.com/owner]: Broken"]);
    finding(r#"messageExpression: '"has\n" + string(object.spec.desiredReplicas)'"#)
        .gets(&[r"error [custom/r] spec: has\n1"]);
    finding("messageExpression: object.metadata.labels.missing").gets(&[ERROR]);
}

#[test]
fn an_error_or_an_exhausted_budget_breaks_the_rule_and_says_why() {
    let reason = |why: &str| format!("{ERROR} (the rule could not be evaluated: {why})");
    create(json!({}))
        .under(&with_rule("expression: object.spec.desiredReplicas > 1"))
        .gets(&[&reason("no such key: \"desiredReplicas\"")]);
    create(json!({}))
        .under(&with_rule("expression: oldObject.spec.siteId == 'a'"))
        .gets(&[&reason("it reads a field of null")]);
    let doubling = format!(
        "expression: \"size(['aaaaaaaa']{}) == 1 || true\"",
        ".map(a, a + a)".repeat(22)
    );
    create(json!({}))
        .under(&with_rule(&doubling))
        .gets(&[&reason("it costs more than the limit of 100000")]);
}

#[test]
fn a_rule_that_needs_a_user_never_passes_in_silence() {
    let policy = with_rule("expression: user.name == 'argo', enforcement: audit");
    create(json!({}))
        .under(&policy)
        .gets(&["warning [custom/r] spec: not evaluated"]);
    create(json!({}))
        .under(&policy)
        .by("argo", &[])
        .gets_no_finding();
    create(json!({}))
        .under(&policy)
        .by("kim", &[])
        .gets(&["note [custom/r] spec: Broken"]);
}

#[test]
fn an_audit_skips_only_the_rules_about_a_change() {
    audit(spec(replicas(1)))
        .under(&with_rule(TWO_REPLICAS))
        .gets(&[ERROR]);
    for about_a_change in [
        "oldObject != null",
        "change.clinical",
        "oldRelease != null",
        "oldRecalled",
        "user.name == ''",
    ] {
        audit(json!({}))
            .under(&with_rule(&format!("expression: {about_a_change}")))
            .gets_no_finding();
    }
}

#[test]
fn a_harmless_update_is_spared_only_what_the_old_object_broke_too() {
    let policy = with_rule(TWO_REPLICAS);
    update(replicas(2), spec(replicas(1)))
        .under(&policy)
        .gets(&[ERROR]);
    update(replicas(1), relabel())
        .under(&policy)
        .gets(&["warning [custom/r] spec: Broken (admitted, as this update makes no clinical"]);
    update(replicas(1), spec(json!({"desiredImageTag": "2"})))
        .under(&policy)
        .gets(&[ERROR]);
    update(json!({}), relabel())
        .under(&with_rule("expression: oldObject == null"))
        .gets(&[ERROR]);
}

#[test]
fn a_rule_is_for_its_sites_and_for_monitors_on_or_leaving_its_channels() {
    let policy = with_rule("expression: 'false', channels: [prod], sites: [demo-site]");
    let on_dev = || json!({"rolloutChannel": "dev"});
    create(json!({})).under(&policy).gets(&[ERROR]);
    update(json!({}), spec(on_dev()))
        .under(&policy)
        .gets(&["error [site-channel]", ERROR]);
    create(spec(on_dev())).under(&policy).gets_no_finding();
    create(spec(json!({"siteId": "other"})))
        .under(&policy)
        .gets_no_finding();
}

#[test]
fn a_rule_judges_deletes_only_if_it_says_so() {
    delete(json!({}))
        .under(&with_rule("expression: 'false'"))
        .gets_no_finding();
    let policy = with_rule("expression: 'false', operations: [delete]");
    delete(json!({})).under(&policy).gets(&[ERROR]);
    for other in [
        create(json!({})),
        update(json!({}), relabel()),
        audit(json!({})),
    ] {
        other.under(&policy).gets_no_finding();
    }
}

#[test]
fn its_own_enforcement_and_the_policys_soften_it_and_a_channels_does_not() {
    let policy = with_rule("expression: 'false'");
    create(spec(json!({"rolloutChannel": "dev"})))
        .under(&policy)
        .gets(&[ERROR]);
    create(json!({}))
        .under(&format!("{policy}  enforcement: audit"))
        .gets(&["note [custom/r]"]);
    create(json!({}))
        .under(&with_rule("expression: 'false', enforcement: warn"))
        .gets(&["warning [custom/r]"]);
}

#[test]
fn an_exception_covers_it() {
    let one_replica =
        |site| create(spec(json!({"siteId": site, "desiredReplicas": 1}))).under(CLINICAL_POLICY);
    let finding = "[custom/two-replicas] spec.desiredReplicas: prod runs on at least two replicas";
    one_replica("seoul-01").gets(&[&format!("error {finding}")]);
    one_replica("daegu-03").gets(&[&format!(
        "warning {finding} (exception: One node until the move"
    )]);
}

#[test]
fn no_rule_refuses_stopping_or_deleting_a_recalled_monitor() {
    let policy = with_rule("expression: 'false', operations: [update, delete]");
    let recalled = || json!({"desiredImageTag": "bad"});
    let admitted = "warning [custom/r] spec: Broken (admitted, as this stops a recalled monitor)";
    delete(spec(recalled())).under(&policy).gets(&[admitted]);
    update(recalled(), spec(replicas(0)))
        .under(&policy)
        .gets(&["warning [release-recalled]", admitted]);
    update(
        recalled(),
        spec(json!({"desiredReplicas": 0, "highRiskThreshold": 0.9})),
    )
    .under(&policy)
    .gets(&["error [release-recalled]", ERROR]);
}
