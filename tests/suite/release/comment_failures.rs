//! The script that posts the comment must not pass while an old comment stands.

use std::sync::Arc;

use parking_lot::Mutex;

use super::comment::run_script;
use crate::support::*;

const REPORT: &str = "<!-- riskgate-diff -->\nthreshold 0.80 to 0.85\n";

struct Posted {
    ran: Ran,
    /// How often the script tried to update the comment.
    writes: usize,
    summary: String,
}

/// Runs the script on a pull request that says "No changes". Reads get `read_status`, and writes each of `answers` in turn.
fn post(token: &str, read_status: &'static str, answers: &[&'static str]) -> Posted {
    let writes = Arc::new(Mutex::new(0));
    let (counted, answers) = (writes.clone(), answers.to_vec());
    let port = mock(move |request, _| {
        if request.starts_with("GET") {
            let body = "<!-- riskgate-diff -->\nNo changes";
            let comment = json!({"id": 1, "user": {"login": "github-actions[bot]"}, "body": body});
            return (read_status, json!([comment]).to_string());
        }
        let mut count = counted.lock();
        *count += 1;
        (answers[(*count - 1).min(answers.len() - 1)], "{}".into())
    });
    let (ran, summary) = run_script("github", port, token, REPORT);
    let writes = *writes.lock();
    Posted {
        ran,
        writes,
        summary,
    }
}

#[test]
#[ignore = "needs jq"]
fn a_rate_limit_is_waited_out() {
    let answers = [
        "403 Forbidden\r\nretry-after: 0",
        "429 Too Many Requests\r\nRetry-After: 0",
        "403 Forbidden\r\nx-ratelimit-remaining: 0\r\nx-ratelimit-reset: 1",
        "200 OK",
    ];
    let posted = post("t", "200 OK", &answers);
    posted.ran.exits(0);
    assert_eq!(posted.writes, 4);
    assert_eq!(posted.summary, "");
}

#[test]
#[ignore = "needs jq"]
fn a_comment_that_cannot_be_updated_fails_the_job() {
    let table = [
        ("403 Forbidden\r\nRetry-After: 0", 4, "is rate limited"),
        ("403 Forbidden\r\nRetry-After: 3600", 1, "another 3600 s"),
        ("403 Forbidden", 1, "answered 403, so any earlier"),
    ];
    for (answer, writes, message) in table {
        let posted = post("t", "200 OK", &[answer]);
        posted.ran.exits(1).says(message);
        assert_eq!(posted.writes, writes, "{answer}");
        assert_eq!(posted.summary, REPORT, "{answer}");
    }
}

#[test]
#[ignore = "needs jq"]
fn an_expired_token_fails_the_job_and_a_fork_without_one_does_not() {
    let expired = post("expired", "401 Unauthorized", &[]);
    expired.ran.exits(1).says("answered 401");
    let fork = post("", "401 Unauthorized", &[]);
    fork.ran.exits(0);
    assert_eq!(fork.summary, REPORT);
}
