//! The counts as spreadsheets save them, and with mistakes.

use super::*;

const CLEAN: &str = "\
site,day,alerts,patientDays
a,2027-01-02,3,30
a,2027-01-14,12,29.5
b,2027-01-14,0,8
";

fn read(content: impl AsRef<[u8]>) -> Ran {
    let folder = folder_with(&steady(&["a", "b"]), "");
    folder.write("counts.csv", content);
    ask(&folder, "-o json")
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

fn with_dates(second: &str, fourteenth: &str) -> String {
    CLEAN
        .replace("2027-01-02", second)
        .replace("2027-01-14", fourteenth)
}

#[test]
fn every_form_of_the_file_gives_the_clean_files_result() {
    let clean = read(CLEAN).exits(0).json();
    assert_figures(
        &clean["sites"][0],
        &[("alerts", 15.0), ("patientDays", 59.5)],
    );

    let each_line =
        |change: fn(&str) -> String| CLEAN.lines().map(|line| change(line) + "\n").collect();
    let [semicolons, tabs] = [";", "\t"].map(|separator| CLEAN.replace(',', separator));
    let all_at_once = "Alerts, by site; January\r\n;;\r\n\r\nPatient days;Notes;ALERTS;Day;Site\r\n\
                       30;;3;02.01.2027;a\r\n;;;;\r\n29,5;\"x;\r\ny\";12;14 Jan 2027;a\r\n8;;0;2027/01/14;b";
    let texts: Vec<String> = vec![
        semicolons.clone(),
        tabs.clone(),
        semicolons.replace("29.5", "29,5"),
        tabs.replace("29.5", "29,5"),
        tabs.replace("29.5", "29,500").replace("\t8", "\t8,0"),
        semicolons.replace("29.5", "29.500").replace(";8", ";8.0"),
        CLEAN.replace("29.5", "\"29,5\""),
        CLEAN.replace("29.5", "29.500").replace(",12,", ",12.0,"),
        format!("Alerts by site, and day\n\n{CLEAN}"),
        format!("Site,all,,\nsep=,\n{CLEAN}"),
        CLEAN.replace('\n', "\n\n,,,\n  \n"),
        each_line(|line| format!("x,{line},y")),
        each_line(|line| format!("{line},")),
        CLEAN.replace(",30", ",30,"),
        each_line(|line| Vec::from_iter(line.rsplit(',')).join(",")),
        each_line(|line| format!("\"{}\"", line.replace(',', "\",\""))),
        CLEAN.replace(',', " , "),
        CLEAN.to_uppercase(),
        CLEAN.replace("patientDays", "Patient days"),
        CLEAN.replace("patientDays", "patient_days"),
        CLEAN.replace("patientDays", "\"Patient-\ndays\""),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        with_dates("2027/01/02", "2027/1/14"),
        with_dates("02.01.2027", "14.1.2027"),
        with_dates("2 Jan 2027", "14 JANUARY 2027"),
        with_dates("02-Jan-2027", "\"Jan 14, 2027\""),
        with_dates("2027. 1. 2.", "2027.01.14"),
        with_dates("2027-01-02 00:00:00", "2027-01-14T00:00:00Z"),
        with_dates("2027-01-02", "14/01/2027"),
        with_dates("2027-01-02", "1/14/2027"),
        format!("{CLEAN}a,14.01.2027,12,29.50\n"),
        all_at_once.to_owned(),
    ];
    let encoded = [
        utf16(&tabs, u16::to_le_bytes),
        utf16(all_at_once, u16::to_be_bytes),
        // A Korean title, as Excel saves it by default.
        [b"\xb0\xe6\xba\xb8\n", CLEAN.as_bytes()].concat(),
    ];
    for bytes in texts.into_iter().map(String::into_bytes).chain(encoded) {
        let ran = read(&bytes);
        let form = String::from_utf8_lossy(&bytes);
        assert!(
            ran.code == 0 && ran.json() == clean,
            "{form:?} gives\n{}{}",
            ran.stdout,
            ran.stderr
        );
    }
}

#[test]
fn a_bad_row_gets_its_line_and_cause_and_there_is_no_result() {
    for (row, cause) in [
        (
            "a,01/02/2027,1,30",
            "day \"01/02/2027\" may be 2027-01-02 or 2027-02-01",
        ),
        (
            "a,01-02-2027,1,30",
            "day \"01-02-2027\" may be 2027-01-02 or 2027-02-01",
        ),
        ("a,14.01.27,1,30", "day \"14.01.27\" is no date"),
        ("a,2027-02-30,1,30", "day \"2027-02-30\" is no date"),
        ("a,46401,1,30", "day \"46401\" is no date"),
        (
            "a,2027-01-20T15:00:00Z,1,30",
            "day \"2027-01-20T15:00:00Z\" is no date",
        ),
        ("a,,15,67.5", "day is empty"),
        ("a,2027-01-20,-1,30", "alerts \"-1\" is negative"),
        (
            "a,2027-01-20,1.5,30",
            "alerts \"1.5\" is not a whole number",
        ),
        ("a,2027-01-20,,30", "alerts is empty"),
        ("a,2027-01-20,n/a,30", "alerts \"n/a\" is no number"),
        (
            "a,2027-01-20,1e9,30",
            "alerts \"1e9\" is above the limit of 1000000",
        ),
        ("a,2027-01-20,1", "patientDays is empty"),
        ("a,2027-01-20,1,-30", "patientDays \"-30\" is negative"),
        ("a,2027-01-20,1,NaN", "patientDays \"NaN\" is no number"),
        (
            "a,2027-01-20,1,\"1,234\"",
            "patientDays \"1,234\" may be thousands or a fraction",
        ),
        (
            "a,2027-01-20,1,29,5",
            "this row has 5 cells, and the header 4",
        ),
        (
            "a,2027-01-20,1,\"30\nb,2027-01-20,1,8",
            "a quote in this row is not closed",
        ),
        (",2027-01-20,1,30", "site is empty"),
        (
            "nowhere,2027-01-20,1,30",
            "site \"nowhere\" is in neither the policy nor the record",
        ),
        (
            "a,14 Jan 2027,11,29.5",
            "a has other counts for 2027-01-14 at counts.csv:5",
        ),
        (
            "a,2027-01-14,12,30",
            "a has other counts for 2027-01-14 at counts.csv:5",
        ),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let text = format!("\"A title\nof two lines\"\n{CLEAN}\n{row}\n");
            let ran = read(text.replace('\n', line_end)).exits(2);
            assert_eq!(ran.stdout, "");
            ran.says(&format!("error: counts.csv:8: {cause}"));
        }
    }
}

#[test]
fn a_cell_is_never_read_from_the_wrong_column_or_by_the_wrong_mark() {
    for (text, error) in [
        (
            "site,day,alerts,patientDays,notes\na,2027-01-02,3,29,5,",
            "counts.csv:2: this row has 6 cells",
        ),
        (
            "site;day;alerts;patientDays\na;2027-01-02;3;1.234",
            "counts.csv:2: patientDays \"1.234\" may be thousands",
        ),
        (
            "site\tday\talerts\tpatientDays\na\t2027-01-02\t3\t1,234",
            "counts.csv:2: patientDays \"1,234\" may be thousands",
        ),
        (
            "site;day;alerts;patientDays\na;2027-01-02;3;1,234\na;2027-01-03;3;29.5",
            "counts.csv:2: patientDays \"1,234\" may be thousands",
        ),
        (
            "site;day;alerts;patientDays\na;2027-01-02;1,000;30",
            "counts.csv:2: alerts \"1,000\" may be thousands",
        ),
        (
            "site,day,alerts,patientDays,notes\na,2027-01-02,3,30,\"\na,2027-01-03,3,30,\"",
            "counts.csv:2: a quote in this row is closed only in a later row",
        ),
        (
            "\"A title\nsite,day,alerts,patientDays\n",
            "counts.csv:1: a quote in this row is not closed",
        ),
        (
            "site,day,alerts,Alerts,patientDays\n",
            "counts.csv:1: the header repeats alerts",
        ),
        (
            "Site,all\nsite;day;Alerts %;patientDays\n",
            "counts.csv:2: the header lacks alerts",
        ),
        (
            "a,2027-01-02,3,30\n",
            "counts.csv: has no header with the columns site, day, alerts, patientDays",
        ),
        ("", "counts.csv: has no header"),
    ] {
        read(text).exits(2).says(error);
    }
}

#[test]
fn all_mistakes_are_named_at_once_up_to_twenty_and_an_unknown_site_only_once() {
    let strangers = rows("nowhere", 1..=5, 1, 30.0);
    let ran = read(format!(
        "{CLEAN}{strangers}a,2027-01-20,-1,x\nb,2027-01-14,1,8\n"
    ))
    .exits(2);
    let lines = ran
        .stderr
        .lines()
        .map(|line| line.split(':').nth(2).unwrap());
    assert_eq!(Vec::from_iter(lines), ["5", "10", "10", "11"]);

    let ran = read(format!("{HEADER}{}", "a,soon,1,30\n".repeat(500))).exits(2);
    assert_eq!(ran.stderr.lines().count(), 21);
    ran.says("counts.csv:22: has more errors from here on");
}

#[test]
fn several_files_may_overlap_where_they_agree() {
    let folder = folder_with(&steady(&["a"]), &rows("a", 1..=20, 6, 100.0));
    let both = format!("alerts counts.csv later.csv {SOURCES} -o json");
    let later = format!("{HEADER}{}", rows("a", 20..=28, 6, 100.0));
    folder.write("later.csv", later.replace(',', ";"));
    assert_eq!(
        folder.riskgate(&both).exits(0).json()["sites"][0]["alerts"],
        168
    );
    folder.edit("later.csv", "20;6", "20;7");
    let ran = folder.riskgate(&both).exits(2);
    ran.says("later.csv:2: a has other counts for 2027-01-20 at counts.csv:21");
}

#[test]
fn a_file_or_a_row_past_its_limit_is_refused() {
    let folder = folder_with(&steady(&["a"]), &",가".repeat(1 << 20));
    assert_eq!(
        ask(&folder, "").exits(2).stderr,
        "error: counts.csv:2: this row is longer than the limit of 1 MiB\n"
    );
    let endless = folder.riskgate(&format!("alerts /dev/zero {SOURCES}"));
    endless
        .exits(2)
        .says("/dev/zero: larger than the limit of 256 MiB");
    let missing = folder.riskgate(&format!("alerts missing.csv {SOURCES}"));
    missing.exits(2).says("missing.csv: cannot be read");
}
