//! What each target in `fuzz/` does with its input. Any panic is a finding, and so is running out of time or memory.

use std::hint::black_box;
use std::sync::LazyLock;

use jiff::Timestamp;
use serde_json::json;

pub use crate::gitops::fuzzing::*;

use crate::cel::{Program, Type, Variables};
use crate::manifest::{DataLoss, ListEdit, Source, to_yaml};
use crate::monitor::{Exports, KIND, Monitor};
use crate::pattern::Pattern;
use crate::policy::{Operation, Policy, PolicyDiff, Request};
use crate::record::{Checkpoint, LineFinder, Verifier};
use crate::sheet::Dates;
use crate::verdict::judge;

const NOW: Timestamp = Timestamp::constant(1_894_000_000, 0);

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let source = Source::new("policy", include_str!("../examples/cookbook/policy.yaml"));
    Policy::load(&source).expect("the example is valid")
});

/// YAML and JSON. What was read can be written, and then reads the same.
pub fn manifest(bytes: &[u8]) {
    let Ok(source) = Source::decode("input", bytes) else {
        return;
    };
    black_box(source.objects(DataLoss::Refuse).is_ok());
    for document in source.documents(DataLoss::Imitate).unwrap_or_default() {
        let value = json!({"value": document.to_json()});
        // One level more may pass the limit on nesting.
        match Source::new("written", to_yaml(&value)).documents(DataLoss::Refuse) {
            Ok(read) => assert_eq!(read[0].to_json(), value),
            Err(error) => assert!(error.message.contains("limit"), "{error}"),
        }
    }
}

/// The edit that adds an approval to a policy's text.
pub fn list_edit(text: &str) {
    let documents = Source::new("input", text).documents(DataLoss::Refuse);
    for spec in documents
        .iter()
        .flatten()
        .filter_map(|node| node.get("spec"))
    {
        let entries = spec.get("approvals").and_then(|list| list.items());
        for first_stays in [0, 1] {
            let keep = (0..entries.map_or(0, <[_]>::len)).map(|index| index % 2 == first_stays);
            let edit = ListEdit {
                parent: spec,
                key: "approvals",
                after: "channels",
                keep: &Vec::from_iter(keep),
                entry: &[("by", "someone")],
            };
            black_box(edit.apply(text));
        }
    }
}

/// A policy that loads can be linted, compared and used.
pub fn policy(text: &str) {
    let source = Source::new("input", text);
    let Ok(policy) = Policy::load(&source) else {
        return;
    };
    black_box(policy.lint(&source, NOW).is_ok());
    assert!(!PolicyDiff::between(&policy, &policy).may_admit_more());
    black_box([
        PolicyDiff::between(&POLICY, &policy),
        PolicyDiff::between(&policy, &POLICY),
    ]);
    let [old, new] = [0.8, 0.85].map(|threshold| {
        let spec = json!({
            "siteId": "seoul-01", "rolloutChannel": "prod", "highRiskThreshold": threshold,
            "desiredModelVersion": "risk-24h-1.4.0", "desiredImageTag": "1.4.2",
            "desiredPolicyVersion": "policy-0.3.0", "desiredPreprocessingVersion": "preprocessor-0.1.0",
        });
        Monitor::from_manifest(json!({"metadata": {"name": "m"}, "spec": spec}), "default")
    });
    judge_each_way([&old, &new], &policy, &Exports::default());
}

/// Monitors, judged with the Deployments, ConfigMaps and pods beside them.
pub fn verdict(text: &str) {
    let objects = Source::new("input", text).objects(DataLoss::Imitate);
    let (mut monitors, mut exports) = (Vec::new(), Exports::default());
    for object in objects.iter().flatten().map(|node| node.to_json()) {
        if object["kind"] == KIND {
            monitors.push(Monitor::from_cluster(object, "default"));
        } else {
            black_box(exports.add(object, "default").is_ok());
        }
    }
    if let (Some(old), Some(new)) = (monitors.first(), monitors.last()) {
        judge_each_way([old, new], &POLICY, &exports);
    }
}

fn judge_each_way([old, new]: [&Monitor; 2], policy: &Policy, exports: &Exports) {
    for operation in [
        Operation::Create(new),
        Operation::Update { old, new },
        Operation::Delete(old),
        Operation::Audit(old),
    ] {
        black_box(judge(Request::anonymous(operation, NOW), policy, Some(exports)).warnings());
    }
}

pub fn cel(source: &str) {
    let types = [("object", Type::Dyn), ("now", Type::Timestamp)];
    let Ok(program) = Program::compile(source, &types, &Type::Dyn) else {
        return;
    };
    let object = json!({"a": "서울 ward", "b": [1, 2, 3], "c": {"d": 0.5, "e": null}});
    let mut variables = Variables::new();
    variables.bind("object", &object);
    variables.bind("now", NOW);
    black_box(program.evaluate_to_bool(&variables).is_ok());
}

/// A pattern, a tab, and a text.
pub fn pattern(input: &str) {
    let (written, text) = input.split_once('\t').unwrap_or((input, ""));
    if let Ok(pattern) = Pattern::of_go(written) {
        black_box(pattern.is_match(text));
    }
}

/// A collector's log, or an export of the record.
pub fn log(text: &str) {
    let (mut finder, mut verifier) = (LineFinder::default(), Verifier::new(&[]));
    for line in text.lines() {
        black_box((finder.find(line).is_ok(), verifier.add(line).is_ok()));
    }
}

pub fn sheet(bytes: &[u8]) {
    let mut dates = Dates::default();
    let headings = ["site", "date", "alerts"];
    black_box(crate::sheet::read(
        "input",
        bytes,
        headings.map(crate::sheet::Heading::required),
        |_, [site, date, alerts]| {
            let causes = [
                site.text().err(),
                dates.read(date).err(),
                alerts.number().err(),
                alerts.share().err(),
            ];
            causes.into_iter().flatten().collect()
        },
    ));
}

/// The small syntaxes of single values.
pub fn value(text: &str) {
    black_box(crate::fleet::parse_selector(text).is_ok());
    black_box(text.parse::<Checkpoint>().is_ok());
    gitops_value(text);
}
