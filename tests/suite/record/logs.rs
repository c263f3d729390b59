//! Logs as container runtimes and collectors keep them.

use super::made_up::{at, two_sites};
use super::*;

const TIME: &str = "2027-02-01T11:00:00.000000001+00:00";
const SERVERS_OWN: &str =
    r#"{"timestamp":"2027-01-01T00:00:00.000000Z","level":"INFO","message":"listening"}"#;

/// As 0.2.0 logged it.
fn old_line(logged_at: &str, site: &str, more: &str) -> String {
    format!(
        r#"{{"timestamp":"{logged_at}","level":"INFO","message":"period","version":1,"namespace":"{site}","name":"risk","uid":"{site}","site":"{site}","from":"2027-02-01T09:00:00Z","model_version":"model-1"{more}}}"#
    )
}

fn history(log: impl AsRef<[u8]>, flags: &str) -> Ran {
    riskgate(&format!("history --log - -o json {flags}")).feed(log)
}

fn cri_parts(line: &str) -> [String; 3] {
    [
        format!("{TIME} stderr P {}", &line[..9]),
        format!("{TIME} stderr P {}", &line[9..70]),
        format!("{TIME} stderr F {}", &line[70..]),
    ]
}

#[test]
fn each_wrapping_gives_the_plain_logs_answer() {
    fn fluent_bit(line: &str) -> String {
        json!({"log": line, "kubernetes": {"pod_name": "riskgate-1"}}).to_string()
    }
    type Wrapping = fn(&str) -> String;
    let wrappings: [(_, Wrapping); _] = [
        ("CRI in parts", |line| cri_parts(line).join("\n")),
        ("CRI in parts, around stdout", |line| {
            cri_parts(line).join(&format!("\n{TIME} stdout F\n"))
        }),
        ("Fluent Bit with CRI's prefix", |line| {
            fluent_bit(&format!("{TIME} stderr F {line}"))
        }),
        ("Fluent Bit with CRI's parts", |line| {
            cri_parts(line).map(|part| fluent_bit(&part)).join("\n")
        }),
        ("logcli", |line| {
            format!(r#"{TIME} {{pod="riskgate-1", stream="stderr"}} {line}"#)
        }),
        ("logcli with no labels", |line| {
            format!("{TIME} {{}} {line}")
        }),
        ("a prefix and an envelope", |line| {
            format!("[pod/riskgate-1] {}", fluent_bit(line))
        }),
        ("Elasticsearch", |line| {
            json!({"_source": {"@timestamp": TIME, "message": line}}).to_string()
        }),
        ("an envelope with riskgate's keys", |line| {
            format!(
                r#"{{"timestamp":"{TIME}","level":"info","message":{}}}"#,
                json!(line)
            )
        }),
        ("Fluent Bit that also lifts the fields", |line| {
            patched(serde_json::from_str(line).unwrap(), json!({"log": line})).to_string()
        }),
    ];
    for plain in [
        project_file("examples/fleet/riskgate.log"),
        two_sites().text(),
    ] {
        let expected = history(&plain, "").exits(0).json();
        for (name, wrap) in wrappings {
            let wrapped = Vec::from_iter(plain.lines().map(wrap)).join("\n");
            assert_eq!(history(wrapped, "").exits(0).json(), expected, "{name}");
        }
        let saved = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
        let utf16 = Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(history(utf16, "").exits(0).json(), expected, "PowerShell");

        let first_parts = cri_parts(plain.lines().next().unwrap())[..2].join("\n");
        history(plain + &first_parts, "")
            .exits(2)
            .says("has 1 line of the record that cannot be read");
    }
}

#[test]
fn only_riskgates_own_line_in_the_same_file_shows_that_a_period_lasted() {
    let seoul = old_line("2027-02-01T09:00:00Z", "seoul", "");
    let ask = |same_file: &str, other_file: &str| {
        let folder = Folder::with(&[
            ("one", &format!("{seoul}\n{same_file}")),
            ("other", other_file),
        ]);
        folder.riskgate("history --log one other --site seoul --at 2027-02-01T23:00:00Z")
    };
    let busan = old_line("2027-02-01T23:30:00Z", "busan", "");
    ask(&busan, "").exits(0).says("model-1");
    ask("", &busan)
        .exits(2)
        .says("not recorded: seoul")
        .omits("model-1");

    let java = r#"{"timestamp":"2027-02-01T23:30:00.250Z","level":"INFO","thread":"http-1","message":"invoice stored"}"#;
    ask(java, "")
        .exits(2)
        .says("not recorded: seoul")
        .says("skipped: 1 line");
    let rust =
        r#"{"timestamp":"2027-02-01T23:30:00.250000Z","level":"INFO","message":"invoice stored"}"#;
    ask(rust, "").exits(2).says("not recorded: seoul");
}

#[test]
fn a_users_text_in_one_of_the_servers_lines_is_no_line() {
    let forged = json!(old_line("2027-02-01T09:00:00Z", "forged", ""));
    let quoting = format!(
        r#"{},"error":{forged}}}"#,
        SERVERS_OWN.trim_end_matches('}')
    );
    let answer = history(two_sites().text() + &quoting, "")
        .exits(0)
        .omits("forged");
    assert_eq!(answer.json()["skippedLines"], 0);
}

#[test]
fn a_log_that_lost_entries_names_them_and_vouches_for_nothing_that_they_may_have_ended() {
    let mut lines = two_sites().lines;
    lines.drain(3..6);
    lines.push(SERVERS_OWN.to_owned());
    let log = lines.join("\n");
    let whole = history(&log, "").exits(0).says(&format!(
        "the entries 3 to 5 are missing, from {} to {}",
        at(0),
        at(30)
    ));
    assert_eq!(whole.json()["checkpoints"], json!([]));
    for (site, minute) in [("seoul", 20), ("busan", 20), ("busan", 50)] {
        history(&log, &format!("--site {site} --at {}", at(minute)))
            .exits(2)
            .says("(NotInLog)");
    }
    history(&log, &format!("--site seoul --at {}", at(50))).exits(0);
}

#[test]
fn entries_in_any_order_and_any_number_of_times_give_one_answer() {
    let record = two_sites();
    let expected = history(record.text(), "").exits(0).json();
    for seed in 0..10 {
        let mut lines = [&record.lines[..], &record.lines[seed % 8..]].concat();
        fastrand::Rng::with_seed(seed as u64).shuffle(&mut lines);
        assert_eq!(
            history(lines.join("\n"), "").exits(0).json(),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn a_release_filter_hides_no_gap_of_an_old_log() {
    let gap = json!([{"from": "2027-02-05T00:00:00Z", "until": "2027-02-25T00:00:00Z", "reason": "RolloutInProgress"}]);
    let log = old_line(
        "2027-02-28T00:00:01Z",
        "seoul",
        &format!(r#","unobserved":{}"#, json!(gap.to_string())),
    );
    Folder::with(&[("log", &log), ("policy.yaml", POLICY)])
        .riskgate("history --log log --policy policy.yaml --release CAPA-1")
        .exits(2)
        .says("unobserved: seoul: 2027-02-05 00:00 to 2027-02-25 00:00 (RolloutInProgress)")
        .says("seoul   not seen     20d 0h");
}

#[test]
fn an_old_log_names_nobody_for_a_change_that_two_users_asked_for() {
    let asks = |user: &str, minute: u8| {
        json!({
            "timestamp": format!("2027-02-01T08:{minute}:00Z"), "level": "INFO", "message": "decision", "version": 1, "allowed": true,
            "user": user, "object": "seoul/risk", "site": "seoul", "new_model_version": "model-1",
        })
    };
    let author = |decisions: &[Value]| {
        let log = stream(decisions) + &old_line("2027-02-01T09:00:00Z", "seoul", "");
        history(log, "").exits(0).json()["periods"][0]["changedBy"].take()
    };
    assert_eq!(author(&[asks("first", 10), asks("first", 20)]), "first");
    assert_eq!(
        author(&[asks("first", 10), asks("second", 20)]),
        Value::Null
    );
}
