//! Holds today's binary to what was released. `tests/data/released/README.md` says how that was recorded.

mod commands;
mod flags;
mod install;
mod server;
mod stored;
mod verdicts;

use crate::support::*;

/// A time at which one exception of `full-policy.yaml` holds and the other has expired.
const NOW: &str = "2027-01-01T12:00:00Z";

/// The keys whose strings are text for people, which may be reworded.
const PROSE: [&str; 5] = ["message", "warnings", "text", "reasons", "notes"];

fn input(name: &str) -> String {
    project(&format!("tests/data/released/inputs/{name}"))
}

/// A scratch copy of the released inputs.
fn inputs() -> Folder {
    let folder = Folder::new();
    folder.copy_in(&input("."), "");
    folder
}

/// What a released binary gave under this name, such as `0.2.0/flags`. `current` is used only to make a missing recording.
fn recorded(name: &str, current: &Value) -> Value {
    let path = project(&format!("tests/data/released/{name}.json"));
    let is_missing = !std::fs::exists(&path).unwrap();
    if is_missing && std::env::var_os("RISKGATE_RECORD").is_some() {
        std::fs::write(&path, format!("{current:#}\n")).unwrap();
    }
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    serde_json::from_str(&text).unwrap()
}

/// Asserts that `current` is the recording, apart from added fields and reworded text.
#[track_caller]
fn assert_only_gains_fields(name: &str, current: &Value) {
    let breaks = breaks("", &recorded(name, current), current, false);
    assert!(
        breaks.is_empty(),
        "{name} is not as released:\n{}",
        breaks.join("\n")
    );
}

/// JSON of `version: 1` is as every release has written it.
#[track_caller]
fn assert_json_as_released(name: &str, current: &Value) {
    for version in ["0.1.0", "0.2.0"] {
        assert_only_gains_fields(&format!("{version}/{name}"), current);
    }
}

/// Asserts that each recorded item is among the `current` ones.
#[track_caller]
fn assert_only_gains_items(name: &str, current: impl IntoIterator<Item = String>) {
    let current: std::collections::BTreeSet<String> = current.into_iter().collect();
    let mut released: Vec<String> =
        serde_json::from_value(recorded(name, &json!(current))).unwrap();
    assert!(!released.is_empty(), "the recording {name} is empty");
    released.retain(|item| !current.contains(item));
    assert!(
        released.is_empty(),
        "these released {name} are gone: {released:#?}"
    );
}

/// Each place at which a program that read `released` would misread `current`.
fn breaks(path: &str, released: &Value, current: &Value, is_prose: bool) -> Vec<String> {
    let mut found = Vec::new();
    match (released, current) {
        (Value::Object(released), Value::Object(current)) => {
            for (key, value) in released {
                let path = format!("{path}/{key}");
                match current.get(key) {
                    Some(current) => {
                        found.extend(breaks(&path, value, current, PROSE.contains(&key.as_str())))
                    }
                    None => found.push(format!("{path} is gone")),
                }
            }
        }
        (Value::Array(released), Value::Array(current)) if released.len() == current.len() => {
            for (index, (released, current)) in released.iter().zip(current).enumerate() {
                found.extend(breaks(
                    &format!("{path}/{index}"),
                    released,
                    current,
                    is_prose,
                ));
            }
        }
        (Value::Array(released), Value::Array(current))
            if is_prose && released.len() < current.len() => {}
        (Value::String(_), Value::String(_)) if is_prose => {}
        _ if released == current => {}
        _ => found.push(format!("{path} was {released}, and is {current}")),
    }
    found
}

#[test]
fn the_comparison_allows_new_fields_and_words_and_nothing_else() {
    let released = json!({"allowed": true, "message": "a", "rules": ["x"]});
    let compare = |patch| breaks("", &released, &patched(released.clone(), patch), false);
    assert_eq!(compare(json!({"added": 1, "message": "b"})), [""; 0]);
    assert_eq!(compare(json!({"message": null})), ["/message is gone"]);
    assert_eq!(
        compare(json!({"allowed": false})),
        ["/allowed was true, and is false"]
    );
    assert_eq!(
        compare(json!({"rules": ["x", "y"]})),
        [r#"/rules was ["x"], and is ["x","y"]"#]
    );
}
