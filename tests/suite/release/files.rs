//! The files that `scripts/release.sh` makes, and its workflow.

use super::*;

/// The names in `dist/SHA256SUMS`, all of which `sha256sum` has found right.
fn verified_files(folder: &Folder) -> Vec<String> {
    let checked = command("sha256sum", "--check --strict SHA256SUMS")
        .current_dir(folder.path("dist"))
        .env("LC_ALL", "C")
        .run()
        .exits(0);
    let lines = checked.stdout.lines();
    lines.map(|line| line.replace(": OK", "")).collect()
}

/// What the krew manifest must say of the archive for this platform.
fn krew_platform(folder: &Folder, os: &str, architecture: &str) -> Value {
    let name = format!("riskgate-{VERSION}-{os}-{architecture}.tar.gz");
    json!({
        "selector": {"matchLabels": {"os": os, "arch": architecture}},
        "uri": format!("{BASE_URL}/{name}"),
        "sha256": sha256(folder, &format!("dist/{name}")),
        "bin": "riskgate",
    })
}

#[track_caller]
pub(super) fn assert_names_what_is_linked(notices: &str) {
    let section = |name: &str| {
        let mut sections = notices.split("\n======== ");
        sections.find(|section| section.starts_with(&format!("{name} ")))
    };
    let tokio = section("tokio").expect("tokio is linked");
    assert!(
        tokio.contains("Copyright (c) Tokio Contributors"),
        "{tokio}"
    );
    assert_eq!(section("insta"), None, "only the tests use it");
    assert!(
        !notices.contains("/registry/src/"),
        "it names a folder of this machine"
    );
}

#[test]
#[ignore = "needs Helm and jq"]
fn a_release_of_the_test_binary_verifies_runs_and_has_cargos_version() {
    let folder = Folder::new();
    // Debug information would be most of what is compressed.
    folder
        .command("strip", "-o built")
        .arg(BINARY)
        .run()
        .exits(0);
    let arguments =
        format!("--binary built --allow-dynamic --tag v{VERSION} --base-url {BASE_URL}");
    release(&folder, &arguments).exits(0);

    let chart_name = format!("riskgate-{VERSION}.tgz");
    assert_eq!(
        verified_files(&folder),
        [
            archive_name(),
            image_name(),
            chart_name.clone(),
            "riskgate.yaml".to_owned()
        ]
    );

    let unpack = format!("-xvzf dist/{}", archive_name());
    let members = folder.command("tar", &unpack).run().exits(0).stdout;
    assert_eq!(members, "riskgate\nLICENSE\nNOTICES\n");
    assert_names_what_is_linked(&folder.read("NOTICES"));
    let unpacked = folder.path("riskgate").display().to_string();
    let version = folder.command(&unpacked, "--version").run().exits(0).stdout;
    assert_eq!(version, format!("riskgate {VERSION}\n"));

    let show_chart = format!("show chart dist/{chart_name}");
    let chart = parse_yaml(&folder.command("helm", &show_chart).run().exits(0).stdout);
    assert_eq!(chart["version"], VERSION);
    assert_eq!(chart["appVersion"], VERSION);
    let render = format!(
        "template riskgate dist/{chart_name} -n riskgate --set crd.install=false,policy.resource=hospital-at-home"
    );
    let rendered = folder.command("helm", &render).run().exits(0).stdout;
    assert_eq!(rendered, project_file("deploy/riskgate.yaml"));

    let plugin = parse_yaml(&folder.read("dist/riskgate.yaml"));
    assert_eq!(plugin["metadata"]["name"], "riskgate");
    assert_eq!(plugin["spec"]["version"], format!("v{VERSION}"));
    assert_eq!(
        plugin["spec"]["platforms"],
        json!([krew_platform(&folder, "linux", architecture())])
    );
}

#[test]
#[ignore = "needs Helm and jq"]
fn the_same_binary_gives_the_same_files_at_another_time() {
    let first = release_of_stand_in("");
    // tar and gzip record times in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    let second = release_of_stand_in("");
    assert_eq!(
        first.read("dist/SHA256SUMS"),
        second.read("dist/SHA256SUMS")
    );
}

#[test]
fn gathering_takes_every_platform_of_this_version_and_no_other_version() {
    let mac = format!("riskgate-{VERSION}-darwin-arm64.tar.gz");
    let linux = format!("riskgate-{VERSION}-linux-amd64.tar.gz");
    let folder = Folder::new();
    folder.write(&format!("dist/{mac}"), "for macOS");
    folder.write(&format!("dist/{linux}"), "for Linux");
    folder.write("dist/riskgate-0.0.1-linux-arm64.tar.gz", "left over");
    release(&folder, &format!("--base-url {BASE_URL}/ gather")).exits(0);

    assert_eq!(
        verified_files(&folder),
        [mac, linux, "riskgate.yaml".to_owned()]
    );
    assert_eq!(
        parse_yaml(&folder.read("dist/riskgate.yaml"))["spec"]["platforms"],
        json!([
            krew_platform(&folder, "darwin", "arm64"),
            krew_platform(&folder, "linux", "amd64")
        ])
    );
}

#[test]
#[ignore = "needs jq"]
fn what_would_make_a_wrong_release_is_refused() {
    let folder = with_stand_in("0.0.1");
    folder.link("dynamic", BINARY);
    for (arguments, reason) in [
        (
            "--binary stand-in --allow-dynamic archive",
            "stand-in is \"riskgate 0.0.1\", but Cargo.toml has version",
        ),
        ("--binary dynamic archive", "dynamic is linked dynamically"),
        (
            "--binary dynamic --allow-dynamic --tag v0.0.1 archive",
            "the tag is v0.0.1, but Cargo.toml has version",
        ),
        ("gather", "gather needs --base-url"),
        (
            "--base-url downloads.example gather",
            "gather needs --base-url",
        ),
        (
            "--base-url https://downloads.example gather",
            "dist holds no archive",
        ),
        ("gather --sign", "unknown argument: --sign"),
    ] {
        let ran = release(&folder, arguments).exits(2).says(reason);
        assert_eq!(ran.stdout, "", "{arguments} made files");
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflow_passes_actionlint() {
    command("actionlint", ".github/workflows/release.yml")
        .run()
        .exits(0);
}
