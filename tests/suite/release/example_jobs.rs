//! The example jobs, which install an archive.

use std::process::Command;
use std::sync::LazyLock;

use super::*;

/// The install step of a GitHub job, and then a later step's call of riskgate.
fn github_job(file: &str, job: &str) -> Command {
    let workflow = parse_yaml(&project_file(&format!("examples/ci/{file}")));
    let steps = workflow["jobs"][job]["steps"].as_array().unwrap();
    let install = steps
        .iter()
        .find(|step| step["name"] == "Install riskgate")
        .unwrap_or_else(|| panic!("{file} has no step that installs riskgate"));
    assert_eq!(
        install["env"],
        json!({
            "RISKGATE_ARCHIVE_URL": "${{ vars.RISKGATE_ARCHIVE_URL }}",
            "RISKGATE_ARCHIVE_SHA256": "${{ vars.RISKGATE_ARCHIVE_SHA256 }}",
        })
    );
    let script = install["run"].as_str().unwrap();
    let mut shell = command("bash", "-e -c");
    shell.arg(format!(
        "{script}\nPATH=$(cat \"$GITHUB_PATH\"):$PATH\nriskgate"
    ));
    shell
}

/// What the GitLab jobs do first, apart from fetching the base, and then a call of riskgate.
fn gitlab_job() -> Command {
    let pipeline = parse_yaml(&project_file("examples/ci/gitlab-ci.yml"));
    let mut lines = Vec::new();
    for line in pipeline[".riskgate"]["before_script"].as_array().unwrap() {
        let line = line.as_str().unwrap();
        if !line.starts_with("git fetch") {
            lines.push(line);
        }
    }
    lines.push("riskgate");
    let mut shell = command("sh", "-e -c");
    shell.arg(lines.join("\n"));
    shell
}

/// A release's archive on a loopback server.
struct Download {
    url: String,
    checksum: String,
}

static DOWNLOAD: LazyLock<Download> = LazyLock::new(Download::serve);

impl Download {
    fn serve() -> Self {
        let folder = release_of_stand_in("archive");
        let path = format!("dist/{}", archive_name());
        let archive = fs::read(folder.path(&path)).unwrap();
        let port = mock_bytes(move |request, _| match request {
            "GET /archive" => ("200 OK", archive.clone()),
            _ => ("404 Not Found", Vec::new()),
        });
        Self {
            url: format!("http://127.0.0.1:{port}/archive"),
            checksum: sha256(&folder, &path),
        }
    }
}

/// Runs each example job with these values in its variables.
fn run_example_jobs(url: &str, checksum: &str) -> Vec<Ran> {
    let mut results = Vec::new();
    for mut job in [
        github_job("github-check.yml", "check"),
        github_job("github-diff.yml", "diff"),
        gitlab_job(),
    ] {
        let runner = Folder::new();
        job.current_dir(runner.path(""))
            .env("LC_ALL", "C")
            .env("TMPDIR", runner.path(""))
            .env("RUNNER_TEMP", runner.path(""))
            .env("GITHUB_PATH", runner.path("path"))
            .env("RISKGATE_ARCHIVE_URL", url)
            .env("RISKGATE_ARCHIVE_SHA256", checksum);
        results.push(job.run());
    }
    results
}

#[test]
#[ignore = "needs jq"]
fn the_example_jobs_install_an_archive_with_the_right_checksum() {
    for ran in run_example_jobs(&DOWNLOAD.url, &DOWNLOAD.checksum) {
        ran.exits(0).says(STAND_IN_RAN);
    }
}

#[test]
#[ignore = "needs jq"]
fn the_example_jobs_stop_at_a_wrong_checksum() {
    for ran in run_example_jobs(&DOWNLOAD.url, &"0".repeat(64)) {
        ran.exits(1)
            .says("computed checksum did NOT match")
            .omits(STAND_IN_RAN);
    }
}

#[test]
#[ignore = "needs jq"]
fn the_example_jobs_stop_without_a_checksum() {
    for ran in run_example_jobs(&DOWNLOAD.url, "") {
        // Shells differ in the code.
        assert_ne!(ran.code, 0, "{ran:?}");
        ran.says("RISKGATE_ARCHIVE_SHA256: is not set")
            .omits(STAND_IN_RAN);
    }
}

#[test]
#[ignore = "needs jq"]
fn the_example_jobs_stop_at_a_wrong_url() {
    for ran in run_example_jobs(&format!("{}-gone", DOWNLOAD.url), &DOWNLOAD.checksum) {
        ran.exits(22)
            .says("returned error: 404")
            .omits(STAND_IN_RAN);
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_example_workflows_pass_actionlint() {
    let workflows: Vec<_> = project_files("examples/ci", ".yml")
        .into_iter()
        .map(|(path, _)| path)
        .filter(|path| path.contains("github"))
        .collect();
    assert!(!workflows.is_empty());
    command("actionlint", "").args(workflows).run().exits(0);
}
