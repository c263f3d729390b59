//! What `history` makes of a record.

use super::made_up::{Record, at, period, two_sites, unobserved};
use super::*;

const RECALL: &str = "--release CAPA-1 --policy policy.yaml";

/// [`two_sites`], but no leader looks from minute 20 to 25.
fn with_an_outage() -> Record {
    Record::new("one")
        .begins("seoul", "bad", 0)
        .begins("busan", "model-1", 0)
        .look(0, 20)
        .look(25, 25)
        .moves("seoul", ("bad", 0), ("model-1", 30))
        .look(25, 60)
}

#[test]
fn an_empty_answer_passes_only_for_a_time_that_the_record_covers() {
    let ask = |span: &str| with_an_outage().asked(&format!("{RECALL} --site busan {span}"));
    let between =
        |from: i32, until: i32| ask(&format!("--since {} --until {}", at(from), at(until)));
    between(0, 20).exits(0).omits("gap:");
    between(25, 60).exits(0).omits("gap:");
    let reach = format!(
        "gap: the record one reaches only from {} to {}",
        at(0),
        at(60)
    );
    for (ran, gap) in [
        (
            between(19, 21),
            format!(
                "gap: the record one has no look from {} to {}",
                at(20),
                at(25)
            ),
        ),
        (between(-1, 10), reach.clone()),
        (between(30, 61), reach.clone()),
        (ask(""), reach),
    ] {
        ran.exits(2)
            .says(&gap)
            .says("not all that was asked about is recorded");
    }
    with_an_outage()
        .asked(&format!("--site seoul --at {}", at(22)))
        .exits(2)
        .says(&format!(
            "nothing was seen to run after {} (ControllerAway)",
            at(20)
        ));
}

#[test]
fn a_question_about_a_release_ends_with_a_row_for_each_site() {
    let text = with_an_outage()
        .asked(&format!("{RECALL} --site seoul --site busan"))
        .exits(0)
        .stdout;
    let rows = "\
SITE    FIRST SEEN         LAST SEEN          RAN FOR   NOBODY LOOKED FOR
busan   not seen           -                  -         5m 0s
seoul   2027-01-01 00:00   2027-01-01 00:30   25m 0s    5m 0s
";
    assert!(text.ends_with(rows), "{text}");
    let sites = with_an_outage()
        .asked(&format!("{RECALL} --since {} -o json", at(22)))
        .json()["sites"]
        .take();
    assert_eq!(
        sites[1],
        json!({"site": "seoul", "firstSeen": at(25), "lastSeen": at(30), "ranSeconds": 300.0, "unobservedSeconds": 180.0})
    );
}

#[test]
fn each_row_of_the_csv_has_its_kind() {
    let csv = with_an_outage()
        .asked(&format!("{RECALL} --site seoul --site jeju -o csv"))
        .exits(2)
        .stdout;
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    let kind = reader
        .headers()
        .unwrap()
        .iter()
        .position(|title| title == "kind")
        .unwrap();
    let kinds = Vec::from_iter(reader.records().map(|row| row.unwrap()[kind].to_owned()));
    assert_eq!(
        kinds,
        [
            "period",
            "not-recorded",
            "gap",
            "gap",
            "gap",
            "error",
            "site",
            "site"
        ]
    );
}

#[test]
fn one_clusters_entries_never_vouch_for_anothers() {
    let lost = Record::new("two").begins("seoul", "bad", 0).look(0, 5);
    let folder = Folder::with(&[("both", &(two_sites().text() + &lost.text()))]);
    let answer = folder
        .riskgate(&format!(
            "history --log both --site seoul --at {} -o json",
            at(50)
        ))
        .json();
    assert_eq!(models(&answer), ["model-1"]);
    assert_eq!(each(&answer["periods"], "cluster"), ["one"]);
    assert_eq!(each(&answer["notRecorded"], "monitor"), ["two/seoul/risk"]);
    assert_eq!(
        answer["gaps"],
        json!([format!(
            "the record of two reaches only from {} to {}",
            at(0),
            at(5)
        )])
    );
}

#[test]
fn a_look_at_other_namespaces_is_a_gap_in_this_one() {
    let elsewhere =
        json!({"message": "look", "namespaces": ["busan"], "from": at(60), "until": at(90)});
    let record = two_sites().add(90, elsewhere).look(90, 120);
    let ask = |site: &str| record.asked(&format!("--site {site} --at {}", at(70)));
    ask("busan").exits(0);
    ask("seoul")
        .exits(2)
        .says("unobserved: seoul: 2027-01-01 01:00 to 2027-01-01 01:30 (ControllerAway)");
}

#[test]
fn a_mix_is_part_of_its_rollout_unless_it_lasts_or_nobody_asked_for_what_follows() {
    let values = |model: &str, tag: &str, from: f64, more: Value| {
        patched(
            patched(period(model, from), json!({"image_tag": tag})),
            more,
        )
    };
    let periods = |mix_ends: f64, cites: Value| {
        let record = Record::new("one")
            .about(
                "seoul",
                10,
                values("old", "v1", 0.0, json!({"until": at(10), "generation": 1})),
            )
            .about(
                "seoul",
                mix_ends,
                values("new", "v1", 10.0, json!({"until": at(mix_ends)})),
            )
            .about(
                "seoul",
                mix_ends,
                values("new", "v2", mix_ends, json!({"generation": cites})),
            );
        record.look(0, 60).asked("-o json").exits(0).json()
    };
    let folded = periods(10.5, json!(2));
    assert_eq!(models(&folded), ["old", "new"]);
    assert_eq!(
        folded["periods"][0]["unobserved"],
        json!([{"from": at(10), "until": at(10.5), "reason": "RolloutInProgress"}])
    );
    assert_eq!(models(&periods(12.0, json!(2))), ["old", "new", "new"]);
    assert_eq!(models(&periods(10.5, Value::Null)), ["old", "new", "new"]);
}

#[test]
fn gaps_that_a_period_has_joined_stay_apart() {
    let gaps = [1, 11, 21, 31, 41].map(|minute| (minute, minute + 1, "NoPods"));
    let joined = [&[(1, 12, "Various")], &gaps[2..]].concat();
    let record = Record::new("one")
        .about(
            "seoul",
            32,
            patched(period("bad", 0), unobserved(&gaps[..4])),
        )
        .about("seoul", 42, patched(period("bad", 0), unobserved(&joined)))
        .look(0, 60);
    let answer = record
        .asked(&format!("--at {} -o json", at(5)))
        .exits(0)
        .json();
    assert_eq!(
        each(&answer["periods"][0]["unobserved"], "reason"),
        ["NoPods"; 5]
    );
}

#[test]
fn an_author_is_named_once_and_only_if_nobody_else_claims_the_change() {
    let author = |generation: i32, user: &str| json!({"message": "author", "generation": generation, "user": user});
    let mut record = Record::new("one");
    for (from, generation) in [
        (0, json!(1)),
        (10, json!(2)),
        (20, json!(null)),
        (30, json!(1)),
    ] {
        let cites = json!({"generation": generation, "until": at(from + 10)});
        record = record.about("seoul", from + 10, patched(period("model-1", from), cites));
    }
    for claim in [
        author(1, "first"),
        author(1, "first"),
        author(2, "second"),
        author(2, "third"),
    ] {
        record = record.about("seoul", 40, claim);
    }
    let periods = record.asked("-o json").exits(0).json()["periods"].take();
    assert_eq!(
        each(&periods, "changedBy"),
        ["first", "null", "null", "null"]
    );
}

#[test]
fn a_period_that_a_record_took_over_is_listed_once_with_what_the_old_log_adds() {
    let log = project_file("examples/fleet/riskgate.log");
    let newest = parsed(&log).pop().unwrap();
    let taken_over = patched(newest, json!({"timestamp": null, "taken_over": true}));
    let day = 24 * 60;
    let export = Record::new("one")
        .add(20 * day, taken_over)
        .look(0, 30 * day)
        .text();
    let folder = Folder::with(&[("log", &log), ("export", &export)]);
    let answer = folder
        .riskgate("history --log log export --site seoul-01 -o json")
        .exits(0)
        .json();
    assert_eq!(each(&answer["periods"], "release"), ["R-12", "R-13"]);
    assert_eq!(answer["periods"][1]["changedBy"], "release-bot");
    assert_eq!(answer["periods"][1]["lastSeen"], at(30 * day));
}

#[test]
fn a_clock_that_went_back_is_named() {
    let record = two_sites()
        .moves("seoul", ("model-1", 30), ("model-2", 25))
        .look(25, 120);
    assert_eq!(
        models(
            &record
                .asked(&format!("--site seoul --at {} -o json", at(90)))
                .exits(0)
                .json()
        ),
        ["model-2"]
    );
    record.asked("").says(&format!(
        "the clock of the record one went back, so its times from {} to {} are in doubt",
        at(25),
        at(60)
    ));
}

#[test]
fn a_look_that_saw_no_namespace_covers_no_time() {
    let blind = |from: i32, until: i32| json!({"message": "look", "namespaces": [], "from": at(from), "until": at(until)});
    let record = Record::empty("one")
        .add(0, blind(0, 0))
        .look(10, 10)
        .begins("seoul", "model-1", 10)
        .look(10, 20)
        .add(30, blind(20, 30));
    record
        .asked("")
        .says(&format!("reaches only from {} to {}", at(10), at(20)));
}

#[test]
fn a_monitor_is_left_out_only_of_questions_about_the_time_after_its_delete() {
    let change = |deleted: bool| json!({"message": "change", "generation": 1, "deleted": deleted});
    // Its rollout stuck at minute 10, so that is when its period was last seen.
    let deleted = || {
        Record::new("one")
            .begins("busan", "model-1", 0)
            .about(
                "seoul",
                30,
                patched(period("model-1", 0), json!({"until": at(10)})),
            )
            .about("seoul", 30, change(true))
    };
    let ask = |record: Record, minute: i32| {
        record
            .look(0, 60)
            .asked(&format!("{RECALL} --at {}", at(minute)))
    };
    ask(deleted(), 20).exits(2).says("not recorded: seoul");
    ask(deleted(), 40).exits(0).omits("seoul");
    ask(deleted().about("seoul", 35, change(false)), 40)
        .exits(2)
        .says("not recorded: seoul");
}
