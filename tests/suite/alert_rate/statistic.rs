//! The interval, the states and the exit codes. The figures are SciPy's.

use super::*;

fn with_totals(threshold: f64, alerts: u32, patient_days: f64) -> Folder {
    let record = Record::new("one").about("a", 0, runs("old", 0, json!({"threshold": threshold})));
    folder_with(
        &record.look(0, 28 * DAY),
        &rows("a", [28], alerts, patient_days),
    )
}

#[test]
fn the_intervals_are_right_to_four_places() {
    for (alerts, patient_days, ratio, lower, upper, state, code) in [
        (4, 28.0, 2.3419, 0.1212, 10.8592, "unclear", 0),
        (41, 280.0, 2.4005, 1.2541, 4.1344, "unclear", 0),
        (123, 840.0, 2.4005, 1.6853, 3.3074, "above", 1),
        (51, 840.0, 0.9953, 0.5608, 1.6248, "unclear", 0),
        (171, 2800.0, 1.0012, 0.7443, 1.3153, "within", 0),
        (0, 100.0, 0.0, 0.0, 1.7372, "unclear", 0),
        (0, 280.0, 0.0, 0.0, 0.6204, "below", 1),
    ] {
        let site = first_site(&with_totals(0.8, alerts, patient_days), code);
        assert_eq!(site["state"], state, "{site}");
        let expected = patient_days * 0.061;
        assert_figures(
            &site,
            &[
                ("expected", expected),
                ("ratio", ratio),
                ("lower", lower),
                ("upper", upper),
            ],
        );
    }
}

#[test]
fn between_two_rows_each_state_is_held_to_the_rate_that_is_harder_for_it() {
    // 10,000 patient-days give 610 to 1,000 alerts.
    for (alerts, state, code, expected) in [
        (1700, "above", 1, 1000.0),
        (1400, "unclear", 0, 1000.0),
        (1000, "unclear", 0, 1000.0),
        (790, "within", 0, 790.0),
        (610, "unclear", 0, 610.0),
        (450, "unclear", 0, 610.0),
        (300, "below", 1, 610.0),
    ] {
        let site = first_site(&with_totals(0.75, alerts, 10_000.0), code);
        assert_eq!(site["state"], state, "{site}");
        assert_figures(&site, &[("expected", expected)]);
    }
    ask(&with_totals(0.75, 790, 10_000.0), "").says("R-12's validation gave 6.1 to 10.0: within");
}

#[test]
fn the_policy_sets_the_window_the_tolerance_and_the_dispersion() {
    let folder = folder_with(&steady(&["a"]), &rows("a", 1..=28, 4, 30.0));
    let with = |settings: &str| {
        folder.write("policy.yaml", format!("{POLICY}  alertRate: {settings}\n"));
        ask(&folder, "-o json").json()["sites"][0].take()
    };
    assert_eq!(with("{}")["state"], "above");
    assert_eq!(
        with("{}"),
        with("{days: 28.0, tolerance: 1.5, dispersion: 2}")
    );
    assert_eq!(with("{tolerance: 2}")["state"], "unclear");
    assert_eq!(with("{tolerance: 4}")["state"], "within");
    assert_eq!(with("{dispersion: 4}")["state"], "unclear");
    assert_figures(
        &with("{dispersion: 1}"),
        &[("lower", 1.6905), ("upper", 2.7763)],
    );
    assert_figures(
        &with("{days: 7}"),
        &[("alerts", 28.0), ("patientDays", 210.0)],
    );
}

#[test]
fn settings_that_would_give_no_answer_are_mistakes() {
    for (settings, mistake) in [
        (
            "{days: 0}",
            "days: is the number 0; expected a whole number (at least 1, at most 366)",
        ),
        ("{days: 367}", "days: is the number 367"),
        (
            "{tolerance: 1}",
            "tolerance: is the number 1; expected a number (above 1, at most 100)",
        ),
        (
            "{dispersion: 0.5}",
            "dispersion: is the number 0.5; expected a number (at least 1,",
        ),
        ("{window: 7}", "window: unknown field"),
    ] {
        let policy = format!("{POLICY}  alertRate: {settings}\n");
        let folder = Folder::with(&[("policy.yaml", &policy)]);
        let ran = ask(&folder, "").exits(2);
        ran.says("policy.yaml:18:")
            .says(&format!("spec.alertRate.{mistake}"));
    }
}

#[test]
fn a_policy_that_flags_fewer_sites_is_loosened() {
    let new = format!("{POLICY}  alertRate: {{days: 14, tolerance: 3, dispersion: 1.5}}\n");
    let same = format!("{POLICY}  alertRate: {{days: 28}}\n");
    let folder = Folder::with(&[("old", POLICY), ("new", &new), ("same", &same)]);
    folder
        .riskgate("policy diff old new")
        .says("Loosened: the tolerance for a site's alert rate goes from 1.5 to 3")
        .says("Unclear: the days over which a site's alerts are compared go from 28 to 14")
        .says("Tightened: the dispersion for a site's alert rate goes from 2 to 1.5");
    let unchanged = folder.riskgate("policy diff old same -o json").exits(0);
    assert_eq!(unchanged.json()["changes"], json!([]));
}

#[test]
fn the_greatest_counts_that_a_file_may_have_get_an_interval() {
    let folder = folder_with(&steady(&["a"]), &rows("a", 1..=28, 1_000_000, 1e6));
    assert_figures(
        &first_site(&folder, 1),
        &[("lower", 16.3822), ("upper", 16.4047)],
    );
}

#[test]
fn a_flagged_site_outranks_an_unknown_one_but_not_a_record_that_cannot_be_read() {
    let record = steady(&["a", "b"]);
    ask(&folder_with(&record, &rows("a", 1..=28, 6, 100.0)), "")
        .exits(2)
        .says("b: it has no counts in the window: unknown")
        .says("0 above, 0 below, 1 unknown, 0 unclear, 1 within.");
    let folder = folder_with(&record, &rows("a", 1..=28, 20, 100.0));
    ask(&folder, "")
        .exits(1)
        .says("b: it has no counts in the window: unknown");
    ask(&folder, "--log missing")
        .exits(2)
        .says("missing: cannot be read")
        .says("1 above");
}
