use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value as Json, json};

use super::compile::CompileError;
use super::*;
use crate::testing::seeded;

const UNTYPED: [(&str, Type); 3] = [
    ("object", Type::Dyn),
    ("oldObject", Type::Dyn),
    ("request", Type::Dyn),
];

fn compile(source: &str) -> Result<Program, CompileError> {
    Program::compile(source, &UNTYPED, &Type::Bool)
}

fn evaluate(program: &Program, object: &Json, old: &Json) -> Result<bool, EvaluationError> {
    let request = json!({"operation": "UPDATE", "userInfo": {"groups": ["system:masters"]}});
    let mut variables = Variables::new();
    variables.bind("object", object);
    variables.bind("oldObject", old);
    variables.bind("request", &request);
    program.evaluate_to_bool(&variables)
}

#[test]
fn each_expression_gets_the_api_servers_answer_or_is_refused() {
    let data: Json =
        serde_json::from_str(include_str!("../../tests/data/cel-answers.json")).unwrap();
    let mut refused = Vec::new();
    for case in data["cases"].as_array().unwrap() {
        let [operation, source, expected] = [0, 1, 2].map(|index| case[index].as_str().unwrap());
        let program = match compile(source) {
            Ok(program) => program,
            Err(error) => {
                refused.push(format!(
                    "{source}\n  API server: {expected}\n  {}",
                    error.message
                ));
                continue;
            }
        };
        let old = if operation == "CREATE" {
            &Json::Null
        } else {
            &data["oldObject"]
        };
        let answer = match evaluate(&program, &data["object"], old) {
            Ok(answer) => answer.to_string(),
            Err(_) => "error".to_owned(),
        };
        assert_eq!(answer, expected, "{source}");
    }
    insta::assert_snapshot!("refused", refused.join("\n"));
}

#[test]
fn a_mistake_is_found_where_it_is() {
    let spec = Type::object([("threshold", Type::Double), ("site", Type::String)]);
    let variables = [("object", Type::object([("spec", spec)]).nullable())];
    for (source, rest, message) in [
        (
            "object.spec.treshold > 0.5",
            ".treshold > 0.5",
            "unknown field treshold; did you mean threshold?",
        ),
        (
            "'한' == object.spec.?sit.orValue('')",
            ".?sit.orValue('')",
            "unknown field sit; did you mean site?",
        ),
        (
            "true &&\n objct != null",
            "objct != null",
            "unknown variable objct; did you mean object?",
        ),
        (
            "object.spec.threshold * 100 > 1",
            "* 100 > 1",
            "* cannot take (double, int); write 100.0",
        ),
        (
            "object.spec.site == 1",
            "== 1",
            "== cannot take (string, int)",
        ),
        (
            "object.spec.?site == 'a'",
            "== 'a'",
            "== cannot take (optional(string), string); add",
        ),
        (
            "object.spec.site",
            "object.spec.site",
            "gives string; expected bool",
        ),
        (
            "'한' ==\n  )",
            ")",
            "is not valid CEL: mismatched input ')'",
        ),
        (
            "'a'.matches(object.spec.site)",
            "(object.spec.site)",
            "the pattern of matches must be",
        ),
        (
            "'a'.matches('[a[b]]')",
            "'[a[b]]')",
            "\"[a[b]]\" is not a usable pattern: inside [ ]",
        ),
        (
            "'a'.matches('(?x)a b')",
            "'(?x)a b')",
            "\"(?x)a b\" is not a usable pattern: the only flags",
        ),
        (
            "[1, 'a'].size() == 2",
            "[1, 'a'].size() == 2",
            "mixes int and string",
        ),
    ] {
        let error = Program::compile(source, &variables, &Type::Bool).unwrap_err();
        assert!(
            error.message.starts_with(message),
            "{source}: {}",
            error.message
        );
        assert_eq!(&source[error.offset..], rest, "{source}");
    }
}

#[test]
fn a_map_is_looped_over_in_the_order_of_its_keys() {
    let object = Json::from_iter(('a'..='z').map(|key| (key.to_string(), 1)));
    let program = compile("object.map(key, key).join() == 'abcdefghijklmnopqrstuvwxyz'").unwrap();
    assert_eq!(evaluate(&program, &object, &Json::Null), Ok(true));
}

#[test]
fn an_expression_past_a_limit_is_refused() {
    let nested =
        |open: &str, close: &str, times| open.repeat(times) + "true" + &close.repeat(times);
    let deep = "nested more deeply than the limit of 32";
    for (source, limit) in [
        (nested("(", ")", 40), deep),
        (nested("(", ")", 2000), deep),
        (nested("[", "]", 2000), deep),
        (nested("false ? false : ", "", 250), deep),
        (nested("[1].all(a, ", ")", 30), deep),
        (format!("1{} > 0", "+1".repeat(2000)), deep),
        (format!("object{} == 1", ".a".repeat(2000)), deep),
        (
            format!("object.?a{}.hasValue()", ".optMap(a, a)".repeat(31)),
            deep,
        ),
        (nested("false || ", "", 5000), "the limit is 4096"),
        (
            "'a'.matches('((a{100}){100}){100}')".to_owned(),
            "longer than the limit of 1000",
        ),
        (
            nested("'a'.matches('a') && ", "", 9),
            "more patterns than the limit of 8",
        ),
    ] {
        let message = compile(&source).unwrap_err().message;
        assert!(message.contains(limit), "{source:.60}: {message}");
    }
}

#[test]
fn the_deepest_expression_runs_on_half_of_a_threads_usual_stack() {
    let deepest = |nest: fn(usize) -> String| {
        (1..=32)
            .rev()
            .find_map(|depth| compile(&nest(depth)).ok())
            .unwrap()
    };
    let programs = [
        deepest(|depth| format!("object{}.hasValue()", ".?a".repeat(depth))),
        deepest(|depth| format!("{}true{}", "[1].all(a, ".repeat(depth), ")".repeat(depth))),
        deepest(|depth| {
            format!(
                "{}true{}",
                "object.?a.orValue(".repeat(depth),
                ")".repeat(depth)
            )
        }),
        deepest(|depth| format!("{}1{} == '1'", "string(".repeat(depth), ")".repeat(depth))),
    ];
    let run = move || {
        programs
            .each_ref()
            .map(|program| evaluate(program, &json!({}), &Json::Null))
    };
    let answers = std::thread::Builder::new()
        .stack_size(1 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
    assert_eq!(answers, [Ok(false), Ok(true), Ok(true), Ok(true)]);
}

#[test]
fn a_costly_evaluation_is_stopped_and_an_ordinary_one_is_not() {
    let object = json!({"big": Vec::from_iter(0..1000), "text": "a".repeat(100_000)});
    let run = |source: &str| evaluate(&compile(source).unwrap(), &object, &Json::Null);
    assert_eq!(
        run("object.big.all(a, a >= 0) && object.text.contains('a')"),
        Ok(true)
    );
    for bomb in [
        "object.big.all(a, object.big.all(b, a + b >= 0))",
        "object.big.all(a, object.big.all(b, object.big.all(c, a + b + c >= 0))) || true",
        &format!("['aaaaaaaa']{}.size() == 1", ".map(a, a + a)".repeat(25)),
        "object.text.replace('a', object.text) == ''",
        "object.text.replace('', object.text) == ''",
        "object.text.split('').join(object.text) == ''",
        r"object.big.all(a, !object.text.matches(r'^\w{1,60}$'))",
        "object.text.matches('[ab]{900}c')",
        "object.big.all(a, object.?big.hasValue() || true)",
        r"object.big.all(a, !'한'.matches(r'(?i)\pL\pL\pL\pL\pL'))",
        "object.big.all(a, a in object.big)",
        &format!("[{}object].size() > 0", "object, ".repeat(400)),
    ] {
        assert_eq!(run(bomb), Err(EvaluationError::TooCostly), "{bomb:.80}");
    }
}

/// Expressions that are mostly well-formed, and often ill-typed.
fn any_expression() -> impl Strategy<Value = String> {
    let leaves = [
        "object",
        "object.a",
        "oldObject",
        "null",
        "true",
        "-9223372036854775808",
        "1",
        "0.5",
        "1e308",
        "'한a'",
        "''",
        "[]",
        "{}",
        "timestamp('0001-01-01T00:00:00Z')",
        "duration('2000000h')",
    ];
    let forms = [
        "(A + B)",
        "(A - B)",
        "(A * B)",
        "(A % B)",
        "-A",
        "(A == B)",
        "(A < B)",
        "(A in B)",
        "(A || B)",
        "A[B]",
        "A[?B]",
        "A.?a.orValue(B)",
        "has(A.a)",
        "[A, B]",
        "{A: B}",
        "A.map(object, B)",
        "A.exists(object, B)",
        "size(A)",
        "int(A)",
        "string(A)",
        "A.substring(B)",
        "A.split(B)",
        "A.join(B)",
        "A.getDayOfYear(B)",
        "A.matches(B)",
    ];
    select(leaves.to_vec())
        .prop_map(String::from)
        .prop_recursive(3, 8, 2, move |inner| {
            (select(forms.to_vec()), inner.clone(), inner)
                .prop_map(|(form, a, b)| form.replace('B', "\0").replace('A', &a).replace('\0', &b))
        })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_expression_panics(source in any_expression()) {
        if let Ok(program) = Program::compile(&source, &UNTYPED, &Type::Dyn) {
            let answer = evaluate(&program, &json!({"a": ["x", "y"]}), &Json::Null);
            let panicked = EvaluationError::Failed("the interpreter panicked".into());
            prop_assert_ne!(answer, Err(panicked));
        }
    }
}
