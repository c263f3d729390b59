//! The CSV, and the committee's report.

use super::*;

const DEMO: &str = "fleet examples/fleet/monitors.yaml --observed examples/fleet/runtimes.yaml \
                    --policy examples/fleet/policy.yaml --now 2027-01-15 --alerts examples/fleet/counts.csv";

fn demo_report(flags: &str) -> String {
    let command = format!("{DEMO} --log examples/fleet/record.jsonl -o html {flags}");
    riskgate(&command).run().exits(0).stdout
}

/// The rows of the table under `heading`.
fn table<'a>(report: &'a str, heading: &str) -> Vec<&'a str> {
    let (_, rest) = report.split_once(&format!("<h2>{heading}</h2>")).unwrap();
    let (_, rest) = rest.split_once("<tbody>").unwrap();
    let (rows, _) = rest.split_once("</tbody>").unwrap();
    rows.split("<tr>").skip(1).collect()
}

/// The report on monitors of the sites `a` and `b`, with the files in `folder`.
fn report_of(folder: &Folder) -> Ran {
    let monitors = ["a", "b"].map(|site| monitor(site, json!({"siteId": site})));
    folder.write("monitors.json", stream(&monitors));
    folder.riskgate(&format!(
        "fleet monitors.json {SOURCES} --alerts counts.csv -o html"
    ))
}

#[test]
fn the_csv_has_a_row_for_each_site_and_each_error() {
    let folder = folder_with(&steady(&["a", "b"]), &rows("a", [9], 0, 1000.0));
    let csv = ask(&folder, "-o csv --log =missing").exits(2).stdout;
    let lines = Vec::from_iter(csv.split_terminator("\r\n"));
    assert_eq!(
        lines[0],
        "\u{feff}site,state,alerts,patientDays,expected,ratio,lower,upper,daysLeftOut,daysWithoutCounts,reason"
    );
    assert!(
        lines[1].starts_with("a,below,0,1000.0,61.0,0.0,0.0,0.1737"),
        "{csv}"
    );
    assert_eq!(
        lines[2],
        "b,unknown,0,0.0,,,,,0,28,it has no counts in the window"
    );
    assert!(
        lines[3].starts_with(",error,,,,,,,,,'=missing: cannot be read"),
        "{csv}"
    );
}

#[test]
fn the_demo_report_has_one_site_above_and_one_below() {
    let report = demo_report("");
    let mut concerns = table(&report, "What needs attention");
    concerns.retain(|row| row.contains(">Alerts "));
    let [above, below] = concerns[..] else {
        panic!("{concerns:?}");
    };
    assert!(
        above.contains("Alerts above") && above.contains("daegu-01"),
        "{above}"
    );
    assert!(
        below.contains("Alerts below") && below.contains("suwon-01"),
        "{below}"
    );
    assert!(report.contains("<b>6</b>need attention"));
    assert!(report.contains("It says nothing of sensitivity."));
    assert_eq!(table(&report, "Alerts against the validation").len(), 12);

    let of_one_site = demo_report("--site daegu-01");
    assert_eq!(
        table(&of_one_site, "Alerts against the validation").len(),
        1
    );
    assert!(!of_one_site.contains("suwon-01"));
}

#[test]
fn the_report_draws_the_interval_against_the_band_and_names_a_monitor_with_no_record() {
    let report = report_of(&folder_with(&steady(&["a"]), &rows("a", [9], 123, 840.0)))
        .exits(0)
        .stdout;
    let lines = table(&report, "Alerts against the validation");
    // On a scale of logarithms from 1/4 to 4: the band from 1/1.5 to 1.5, and 1.6853 to 3.3074 around 2.4.
    for mark in [
        r#"x="35.4%" width="29.2%""#,
        r#"x1="68.8%" x2="93.1%""#,
        r#"cx="81.6%""#,
    ] {
        assert!(lines[0].contains(mark), "{mark} is not in {}", lines[0]);
    }
    assert!(
        lines[1].contains(">b<") && lines[1].contains(">unknown<"),
        "{}",
        lines[1]
    );
    assert!(report.contains("Its alerts could not be compared: it has no counts in the window."));
}

#[test]
fn a_site_that_is_only_in_the_record_and_the_counts_is_in_the_report() {
    let folder = folder_with(&steady(&["gone"]), &rows("gone", [20], 123, 840.0));
    let report = report_of(&folder).exits(0).stdout;
    let concerns = table(&report, "What needs attention");
    assert!(
        concerns
            .iter()
            .any(|row| row.contains("Alerts above") && row.contains(">gone<")),
        "{concerns:?}"
    );
}

#[test]
fn a_releases_name_stays_text() {
    let counts = rows("a", [9], 123, 840.0) + &rows("b", [9], 1, 30.0);
    let record = running(&["a"]).about("b", 0, runs("old", 0, json!({"threshold": 0.5})));
    let folder = folder_with(&record.look(0, 28 * DAY), &counts);
    folder.edit("policy.yaml", "R-12", r#""<img src=x>\e[2J\n::error::""#);
    for (ran, markup) in [
        (ask(&folder, "").exits(1), "<img"),
        (report_of(&folder).exits(0), "&lt;img"),
    ] {
        assert_eq!(
            ran.stdout.matches("img src=x").count(),
            ran.stdout.matches(markup).count()
        );
        ran.says(markup).omits("\u{1b}").omits("\n::error");
    }
}

#[test]
fn a_report_is_never_made_without_the_alerts_that_were_asked_for() {
    let run = |flags: &str| riskgate(&format!("{DEMO} {flags}")).run().exits(2);
    run("-o html").says("--alerts needs the record of what ran; give --live or --log");
    run("--log examples/fleet/record.jsonl").says("--alerts needs -o html");
    let ran = report_of(&folder_with(&steady(&["a"]), "a,2027-01-09,-1,30")).exits(2);
    assert_eq!(ran.stdout, "");
    ran.says("counts.csv:2: alerts \"-1\" is negative");
}
