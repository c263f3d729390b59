use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::testing::{any_json, seeded};

fn read(bytes: impl AsRef<[u8]>, loss: DataLoss) -> Result<Vec<Value>, FileError> {
    let source = Source::decode("f.yaml", bytes.as_ref())?;
    Ok(source.objects(loss)?.iter().map(Node::to_json).collect())
}

fn accepted(bytes: impl AsRef<[u8]>) -> Value {
    read(bytes, DataLoss::Refuse).unwrap().into()
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, line: usize, cause: &str) {
    let error = read(bytes, DataLoss::Refuse).unwrap_err();
    assert!(error.message.contains(cause), "{error}");
    assert_eq!(error.line, Some(line), "{error}");
}

#[test]
fn any_number_of_lines_may_be_commented_out() {
    let comments = "# - old\n".repeat(5000);
    for text in [
        format!("a:\n{comments}- b\n"),
        format!("a:\n- {comments}  b\n"),
        format!("{comments}a: [\n{comments}  b {comments}  ]\n{comments}"),
    ] {
        assert_eq!(accepted(text), json!([{"a": ["b"]}]));
    }
}

#[test]
fn scalars_resolve_as_kubectl_resolves_them() {
    let table: Value =
        serde_json::from_str(include_str!("../../tests/data/yaml-scalars.json")).unwrap();
    for row in table["scalars"].as_array().unwrap() {
        let text = format!("v: {}\n", row["typed"].as_str().unwrap());
        match row["untyped"].as_str().unwrap() {
            "REJECT" => assert_refused(text, 1, "not a finite number"),
            "absent" => assert_eq!(accepted(&text), json!([{"v": null}]), "{text}"),
            stored => assert_eq!(
                accepted(&text)[0]["v"],
                serde_json::from_str::<Value>(stored).unwrap(),
                "{text}"
            ),
        }
    }
}

#[test]
fn shapes_that_kubectl_accepts_give_its_objects() {
    let two = json!([{"a": 1}, {"b": 2}]);
    for (text, objects) in [
        (
            "---\na: 1\n--- # c\n# only a comment\n---#c\nnull\n---\nb: 2",
            two.clone(),
        ),
        ("{\"a\": 1.0}\n\t{\"b\":2}", two.clone()),
        ("{\"a\": 1}\n---\nb: 2\n", two.clone()),
        ("a:\t1\r\n...\r\n---\r\nb: 2\r\n", two),
        ("{\"a\": 1,}", json!([{"a": 1}])),
        (r#"{"a": "\ud83d\ude00\/"}"#, json!([{"a": "😀/"}])),
        (
            "on: 1\n1.10: 2\n010: 3\n\"<<\": 4",
            json!([{"true": 1, "1.1": 2, "8": 3, "<<": 4}]),
        ),
        (
            "a: &a {p: 1, q: 1}\nm:\n  <<: [{p: 0}, *a]\n  q: 2",
            json!([{"a": {"p": 1, "q": 1}, "m": {"p": 0, "q": 2}}]),
        ),
        (
            "!!merge <<: {p: 1}\n!!str <<: 2",
            json!([{"p": 1, "<<": 2}]),
        ),
        ("a: |\n  text", json!([{"a": "text\n"}])),
        (
            "{apiVersion: v1, kind: PodList, items: [{a: 1}]}",
            json!([{"apiVersion": "v1", "kind": "Pod", "a": 1}]),
        ),
        ("", json!([])),
    ] {
        assert_eq!(accepted(text), objects, "{text}");
    }
}

#[test]
fn every_encoding_gives_the_same_objects() {
    let text = "# 임계값\r\na: 한\r\n";
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(unit)
            .collect::<Vec<_>>()
    };
    for bytes in [
        format!("\u{feff}{text}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(accepted(bytes), json!([{"a": "한"}]));
    }
}

#[test]
fn silent_loss_is_refused_or_imitated() {
    for (text, line, cause, kubectl) in [
        (
            "a: 1\na: 2",
            2,
            "duplicate key \"a\" (first on line 1)",
            json!({"a": 2}),
        ),
        ("{\"a\": 1,\n\"a\": 2}", 2, "duplicate key", json!({"a": 2})),
        (
            "on: 1\nyes: 2",
            2,
            "duplicate key \"true\"",
            json!({"true": 2}),
        ),
        (
            "a: 1\n<<: {a: 2}",
            2,
            "override the key \"a\"",
            json!({"a": 2}),
        ),
        ("a: 1\n...\nb: 2", 3, "silently ignore", json!({"a": 1})),
        (
            "# c\n{\"a\": 1}\n{\"b\": 2}",
            3,
            "silently ignore",
            json!({"a": 1}),
        ),
        (
            "kind: Pod\nitems: [{a: 1}]",
            2,
            "drop the object",
            json!({"a": 1}),
        ),
    ] {
        assert_refused(text, line, cause);
        assert_eq!(read(text, DataLoss::Imitate).unwrap(), [kubectl], "{text}");
    }
    assert_refused("a: 1 # \u{2028}b: 2", 1, "as a line break");
    assert_refused(b"a: 1\nb: \xc7\xd1", 2, "not UTF-8");
}

#[test]
fn broken_input_names_its_line_and_cause() {
    assert_refused("a: 1\n---\nb:\n\tc: 2", 4, "invalid YAML");
    assert_refused(
        "a:\u{a0}1\nb: 2",
        2,
        "line 1 has U+00A0, which only looks like a space",
    );
    assert_refused("a: 1\n--- {b: 2}", 2, "separator");
    assert_refused("%YAML 1.1\n---\na: 1", 1, "directive");
    assert_refused("a: 1\nb: {{ x }}", 2, "template");
    assert_refused("a: &a [*a]", 1, "its own anchor");
    assert_refused("a: &a 1\n---\nb: *a", 3, "anchor");
    assert_refused("a: \"\u{1b}\"", 1, "control character \\u{1b}");
    assert_refused("{}\n{}\n{\"a\": }", 3, "invalid JSON");
    assert_refused("{\"a\": 1e400}", 1, "out of range");
    assert_refused(b"a\0:\0", 1, "UTF-16");
    assert_refused(
        "kind: List\nitems:\n- {kind: List, items: []}",
        3,
        "list inside a list",
    );
}

#[test]
fn limits_stop_bombs() {
    let laughs: String = (1..10)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    assert_refused(format!("a0: &a0 x\n{laughs}"), 7, "aliases expand");
    assert_refused(
        format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(100)),
        2,
        "aliases expand",
    );
    let chain: String = (1..200)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect();
    assert_refused(format!("a0: &a0 x\n{chain}"), 101, "nested deeper");
    for deep in [
        "[".repeat(50_000),
        "- ".repeat(50_000),
        format!("{}1{}", "{\"a\":".repeat(50_000), "}".repeat(50_000)),
    ] {
        assert_refused(deep, 1, "nested deeper");
    }
    assert!(
        read(vec![b' '; MAX_FILE_BYTES + 1], DataLoss::Refuse)
            .unwrap_err()
            .message
            .contains("limit of 64 MiB")
    );
}

#[test]
fn an_emitted_key_may_be_of_any_length() {
    let key = "k".repeat(2000);
    let document = json!({&key: [{&key: {&key: "a\nb"}, "z": 1}]});
    assert_eq!(accepted(to_yaml(&document))[0], document);
}

#[test]
fn a_path_finds_its_value_or_the_nearest_key() {
    let source = Source::new("f", "# 한\nspec:\n  한글: [1, \"two\"]\n  b: 0.5\n");
    let document = &source.documents(DataLoss::Refuse).unwrap()[0];
    let found = |path: FieldPath| {
        let span = document.locate(&path);
        let Position { line, column } = source.position(span.start());
        (&source.text()[span.start()..span.end()], line, column)
    };
    assert_eq!(
        found(FieldPath::of(["spec", "한글"]).index(1)),
        ("\"two\"", 3, 11)
    );
    assert_eq!(
        found(FieldPath::of(["spec", "b"]).name_itself()),
        ("b", 4, 3)
    );
    assert_eq!(found(FieldPath::of(["spec", "missing"])), ("spec", 2, 1));
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn emitted_yaml_and_json_read_back_unchanged(value in any_json()) {
        let document = json!({"v": value});
        for text in [to_yaml(&document), document.to_string()] {
            prop_assert_eq!(&accepted(&text)[0], &document, "{}", text);
        }
    }

    #[test]
    fn an_error_points_into_the_file(text in r#"([ a1\n\r\t:,"'|>!&*#{}\[\]?%.한-]|---|<<: |\.\.\.){0,40}"#) {
        if let Err(error) = read(&text, DataLoss::Refuse) {
            prop_assert!(error.line.unwrap() <= text.split(['\n', '\r']).count());
        }
    }
}

#[test]
fn a_column_counts_code_points_however_long_its_line_is() {
    let line = "a한😀é".repeat(400);
    let source = Source::new("long", format!("{line}\n{line}"));
    let second_line = line.len() + 1;
    let offsets = line
        .char_indices()
        .map(|(offset, _)| offset)
        .chain([line.len()]);
    for (before, offset) in offsets.enumerate() {
        let column = before + 1;
        assert_eq!(source.position(offset), Position { line: 1, column });
        assert_eq!(
            source.position(second_line + offset),
            Position { line: 2, column }
        );
    }
}
