//! The script that posts the comment, against mocks of GitHub and GitLab.

use std::sync::mpsc;

use super::*;

const REPORT: &str = "<!-- riskgate-diff -->\n\"quotes\", `$(code)` and 한글\n";

/// Runs the script for pull request 7, with `host` at `port`. Also returns the job summary.
pub(super) fn run_script(host: &str, port: u16, token: &str, report: &str) -> (Ran, String) {
    let folder = Folder::with(&[("report.md", report), ("summary", "")]);
    let url = format!("http://127.0.0.1:{port}");
    let ran = folder
        .command(
            &project("examples/ci/post-comment.sh"),
            &format!("{host} report.md"),
        )
        .envs([
            ("TOKEN", token),
            ("GITHUB_API_URL", &url),
            ("GITHUB_REPOSITORY", "o/r"),
            ("GITHUB_STEP_SUMMARY", "summary"),
            ("NUMBER", "7"),
            ("CI_API_V4_URL", &url),
            ("CI_MERGE_REQUEST_PROJECT_ID", "3"),
            ("CI_MERGE_REQUEST_IID", "7"),
        ])
        .run();
    (ran, folder.read("summary"))
}

/// Runs the script where `existing` comments come after a hundred others. Returns its writes and the job summary.
fn post(
    host: &str,
    report: &str,
    existing: Value,
    write_status: &'static str,
) -> (Vec<String>, String) {
    let (sender, writes) = mpsc::channel();
    let port = mock(
        move |request, body| match request.split_once(' ').unwrap() {
            ("GET", "/user") => ("200 OK", json!({"username": "bot"}).to_string()),
            ("GET", path) if path.ends_with("&page=1") => (
                "200 OK",
                json!(vec![
                    json!({"id": 1, "user": {"login": "kim"}, "body": REPORT});
                    100
                ])
                .to_string(),
            ),
            ("GET", path) => (
                "200 OK",
                if path.ends_with("&page=2") {
                    existing.to_string()
                } else {
                    "[]".into()
                },
            ),
            _ => {
                sender
                    .send(format!(
                        "{request} {}",
                        serde_json::from_str::<Value>(body).unwrap()["body"]
                            .as_str()
                            .unwrap()
                    ))
                    .unwrap();
                (write_status, "{}".into())
            }
        },
    );
    let (ran, summary) = run_script(host, port, "t", report);
    if write_status.starts_with('5') {
        ran.exits(1).says("answered 500")
    } else {
        ran.exits(0)
    };
    (writes.try_iter().collect(), summary)
}

#[test]
#[ignore = "needs jq"]
fn it_creates_one_comment_then_updates_it_or_else_uses_the_summary() {
    let ours = json!([{"id": 42, "user": {"login": "github-actions[bot]"}, "body": REPORT}]);
    assert_eq!(
        post("github", REPORT, json!([]), "201 Created"),
        (
            vec![format!("POST /repos/o/r/issues/7/comments {REPORT}")],
            String::new()
        )
    );
    assert_eq!(
        post("github", REPORT, ours.clone(), "200 OK").0,
        [format!("PATCH /repos/o/r/issues/comments/42 {REPORT}")]
    );
    assert_eq!(post("github", REPORT, json!([]), "403 Forbidden").1, REPORT);
    assert_eq!(post("github", REPORT, json!([]), "500 Broken").1, "");
    assert!(post("github", "", ours, "200 OK").0[0].contains("could not compare"));
    let note = json!([{"id": 9, "author": {"username": "bot"}, "body": REPORT}]);
    assert_eq!(
        post("gitlab", REPORT, note, "200 OK").0,
        [format!("PUT /projects/3/merge_requests/7/notes/9 {REPORT}")]
    );
}
