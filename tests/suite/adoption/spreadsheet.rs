//! The validation, as spreadsheets save it.

use super::*;

const HEADER: &str = "modelVersion,outcome,threshold,sensitivity,ppv";

fn with_sheet(text: impl AsRef<[u8]>) -> (Folder, Ran) {
    let folder = exported(&site(0, "0.8"));
    folder.write("v.csv", text);
    let ran = init(&folder, "--validation v.csv");
    (folder, ran)
}

#[test]
fn each_spelling_gives_the_same_table() {
    let expected = json!({"outcome": "Sepsis, early", "source": "v.csv", "rows": [
        {"threshold": 0.8, "sensitivity": 0.62, "ppv": 0.011}, {"threshold": 0.85, "sensitivity": 0.555},
    ]});
    for text in [
        format!(
            "{HEADER}\n{MODEL},\"Sepsis, early\",0.8,0.62,0.011\n{MODEL},\"Sepsis, early\",0.85,0.555,\n"
        ),
        format!(
            "{HEADER}\r\n{MODEL},\"Sepsis,\n early\",85%,55.5%\r\n{MODEL},\"Sepsis, early\",80%,62 %,1.1%\r\n{MODEL},\"sepsis, early\",.8,.62,1.1%"
        ),
        format!(
            "\u{feff}VAL-14;;\n\nPPV;Model version;Outcome;Threshold;Sensitivity;Notes\n1,1%;Risk-24h-1.4.0;Sepsis, early;0,8;62%;\n;{MODEL};Sepsis, early;0,85;55,5%;x\n"
        ),
    ] {
        let (folder, ran) = with_sheet(&text);
        ran.exits(0).says("the validation's sensitivity, ppv");
        let policy = parse_yaml(&folder.read("gate/policy.yaml"));
        assert_eq!(
            policy["spec"]["releases"][0]["operatingPoints"], expected,
            "{text}"
        );
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_nothing_is_written() {
    let rows = |rows: &str| format!("{HEADER}\n{}", rows.replace("M,", &format!("{MODEL},")));
    for (text, reason) in [
        (
            rows("M,o,0.8,62,"),
            "v.csv:2: sensitivity \"62\" is no number from 0 to 1; write 62% or 0.62",
        ),
        (
            rows("M,o,0.8,n/a,"),
            "v.csv:2: sensitivity \"n/a\" is no number",
        ),
        (
            rows("M,o,0.8,,"),
            "v.csv:2: this row has none of sensitivity",
        ),
        (
            rows("M,o,0.8,62%,\n,,0.9,50%,"),
            "v.csv:3: modelVersion is empty",
        ),
        (
            rows("M,o,0.8,62%,\nM,o,0.80,61%,"),
            "other figures for the threshold 0.8 on line 2",
        ),
        (
            rows("M,o,0.9,70%,\nM,o,0.8,62%,"),
            "v.csv:2: the sensitivity of \"risk-24h-1.4.0\" is higher than at the lower threshold on line 3",
        ),
        (
            rows("M,o,0.8,62%,\nM,other,0.9,50%,"),
            "v.csv:3: \"risk-24h-1.4.0\" has the outcome \"o\" on line 2",
        ),
        (
            rows("1.4,o,0.8,62%,"),
            "has no row for a model that runs; the sites run risk-24h-1.4.0",
        ),
        (rows("M,o,0.8,0,62,0,2"), "v.csv:2: this row has 7 cells"),
        (
            rows("M,o,0.8,62%,1%").replace("ppv", "PPV (%)"),
            "v.csv:1: the header has \"PPV (%)\", and no ppv",
        ),
        (
            rows("M,o,0.8,62%,6").replace("ppv", "alerts"),
            "the header has \"alerts\", and no alertsPer100PatientDays",
        ),
        (
            rows("M,0.8,62%,").replace("outcome,", ""),
            "v.csv:1: the header lacks outcome",
        ),
    ] {
        let (folder, ran) = with_sheet(&text);
        ran.exits(2).says(reason);
        assert_eq!(listing(&folder), ["running.json", "v.csv"]);
    }
    let latin1 = [HEADER.as_bytes(), b"\nrisk-24h-1.4.0,D\xe9c\xe8s,0.8,62%,"].concat();
    with_sheet(latin1)
        .1
        .exits(2)
        .says("v.csv:2: outcome")
        .says("save the file as CSV UTF-8");
    let many = (0..=20_000).map(|row| format!("M,o,0.{row:05},62%,\n"));
    with_sheet(rows(&String::from_iter(many)))
        .1
        .exits(2)
        .says("more rows than the limit of 20000");
}

#[test]
fn rows_that_are_left_out_and_models_without_rows_are_named() {
    let mut other = unmarked("other", literals("0.8"));
    other["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"] = "m-2".into();
    let folder = exported(&[site(0, "0.8"), vec![other]].concat());
    folder.write(
        "v.csv",
        format!("{HEADER}\n{MODEL},o,0.8,62%,\nm-3,o,0.8,62%,"),
    );
    init(&folder, "--validation v.csv")
        .exits(0)
        .says("the validation has no row for m-2")
        .says("no site runs m-3");
}
