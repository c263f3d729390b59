//! A search of a folder reads every monitor that could be deployed, and counts what it leaves out.

use crate::support::*;

fn forbidden() -> String {
    with_threshold("0.99")
}

/// The files with a result, and each skipped path as `PATH: REASON`.
#[track_caller]
fn searched(ran: &Ran) -> (Vec<String>, Vec<String>) {
    let report = ran.json();
    let files = each(&report["results"], "file").into_iter();
    let skipped = &report["skippedPaths"];
    let skipped = each(skipped, "path")
        .into_iter()
        .zip(each(skipped, "reason"));
    (
        files.map(String::from).collect(),
        skipped
            .map(|(path, reason)| format!("{path}: {reason}"))
            .collect(),
    )
}

#[test]
fn no_ignore_file_above_the_repository_counts() {
    let folder = Folder::with(&[
        (".gitignore", "prod/"),
        (".ignore", "prod/"),
        (".riskgateignore", "prod/"),
        ("repo/clusters/dev/m.yaml", MONITOR),
        ("repo/clusters/prod/m.yaml", &forbidden()),
    ]);
    folder.git("init repo");
    let ran = folder.riskgate("check repo/clusters -o json").exits(1);
    let (files, skipped) = searched(&ran);
    assert_eq!(
        files,
        ["repo/clusters/dev/m.yaml", "repo/clusters/prod/m.yaml"]
    );
    assert_eq!(skipped, [""; 0]);
}

#[test]
fn gitignore_hides_only_what_git_would_not_deploy() {
    let folder = Folder::repository(&[
        ("clusters/a.yaml", MONITOR),
        ("clusters/prod/tracked.yaml", &forbidden()),
        ("clusters/tracked.local.yaml", MONITOR),
        ("clusters/by-ignore.yaml", MONITOR),
    ]);
    folder.write(
        ".gitignore",
        "\u{feff}prod/\r\n*.local.yaml\r\n!keep.local.yaml\r\nout\r\n",
    );
    folder.write(".ignore", b"# \xc7\xd1\xb1\xdb\nby-ignore.yaml\n");
    for untracked in ["prod/scratch", "mine.local", "keep.local", "out/m", "new"] {
        folder.write(&format!("clusters/{untracked}.yaml"), MONITOR);
    }
    let ran = folder.riskgate("check clusters -o json").exits(2);
    assert_eq!(
        each(&ran.json()["errors"], "file"),
        [
            "clusters/mine.local.yaml",
            "clusters/out/m.yaml",
            "clusters/prod/scratch.yaml"
        ]
    );
    let (files, skipped) = searched(&ran);

    let listed_by_git = folder.git("ls-files --cached --others --exclude-standard clusters");
    let mut listed_by_git: Vec<_> = listed_by_git.lines().collect();
    listed_by_git.sort_unstable();
    assert_eq!(files, listed_by_git);
    assert_eq!(
        skipped,
        [
            "clusters/mine.local.yaml: gitignore",
            "clusters/out: gitignore",
            "clusters/prod/scratch.yaml: gitignore"
        ]
    );

    let without_git = folder
        .command(BINARY, "check clusters")
        .env("PATH", "/nonexistent")
        .run();
    without_git
        .exits(1)
        .says("cannot tell which files git tracks")
        .says("Checked 9 RiskMonitors");
}

#[test]
fn a_repository_inside_another_has_its_own_rules() {
    let folder = Folder::repository(&[("m.yaml", MONITOR), (".gitignore", "site.yaml")]);
    folder.git("init inner");
    folder.write("inner/site.yaml", MONITOR);
    folder.write("inner/tracked.yaml", MONITOR);
    folder.git("-C inner add tracked.yaml");
    folder.write("inner/.gitignore", "tracked.yaml");
    let (files, _) = searched(&folder.riskgate("check . -o json").exits(0));
    assert_eq!(files, ["inner/site.yaml", "inner/tracked.yaml", "m.yaml"]);
}

#[test]
fn whatever_is_skipped_is_counted_and_named() {
    let folder = Folder::repository(&[
        ("m.yaml", MONITOR),
        (".riskgateignore", "patches/"),
        ("patches/m.yaml", &forbidden()),
        ("chart/Chart.yaml", "name: chart"),
        ("chart/templates/m.yaml", "{{ .Values }}"),
        (".vscode/settings.json", "{{"),
    ]);
    folder.link("gone", "nowhere");
    folder.command("mkfifo", "pipe.yaml").run().exits(0);
    let (_, skipped) = searched(&folder.riskgate("check . -o json").exits(0));
    assert_eq!(
        skipped,
        [
            "chart/templates: chart-templates",
            "gone: broken-link",
            "patches: riskgateignore",
            "pipe.yaml: not-a-file",
            ".vscode/settings.json: another-tools-file",
        ]
    );
    for format in ["text", "github", "markdown"] {
        folder
            .riskgate(&format!("check . -o {format}"))
            .says("5 paths not read (-v says why)");
    }
    for flags in ["-v", "-o junit", "-o sarif"] {
        folder
            .riskgate(&format!("check . {flags}"))
            .says("patches was not read: .riskgateignore lists it");
    }
    folder
        .riskgate("check m.yaml --old . -v")
        .says("patches was not read");
    folder
        .riskgate("check . patches")
        .exits(1)
        .says("4 paths not read");
}

#[test]
fn a_linked_folder_is_searched_once() {
    let folder =
        Folder::repository(&[("real/m.yaml", &forbidden()), ("clusters/ok.yaml", MONITOR)]);
    folder.link("clusters/prod", "../real");
    folder.link("clusters/same", "../real");
    folder.link("real/loop", "../clusters");
    let files =
        |path: &str| searched(&folder.riskgate(&format!("check {path} -o json")).exits(1)).0;
    assert_eq!(
        files("clusters"),
        ["clusters/ok.yaml", "clusters/prod/m.yaml"]
    );
    assert_eq!(files("."), ["clusters/ok.yaml", "real/m.yaml"]);
}

#[test]
fn a_link_out_of_the_repository_is_an_error_unless_it_is_named() {
    let outside = Folder::with(&[("m.yaml", &forbidden())]);
    let folder = Folder::repository(&[("ok.yaml", MONITOR)]);
    folder.link("prod", outside.path("").to_str().unwrap());
    folder
        .riskgate("check .")
        .exits(2)
        .says("prod: is a link to a folder outside the repository");
    folder
        .riskgate("check . prod")
        .exits(1)
        .says("--> prod/m.yaml");

    outside.write("below/m.yaml", MONITOR);
    outside.link("below/up", "..");
    outside
        .riskgate("check below")
        .exits(2)
        .says("below/up: is a link to a folder above the one that is searched");
}

#[test]
fn an_ignore_file_that_cannot_be_used_is_refused() {
    for name in [".gitignore", ".ignore", ".riskgateignore"] {
        let folder = Folder::repository(&[("clusters/m.yaml", MONITOR)]);
        folder.command("mkfifo", name).run().exits(0);
        folder.link(&format!("clusters/{name}"), "/dev/zero");
        let report = folder.riskgate("check clusters -o json").exits(2).json();
        assert_eq!(
            each(&report["errors"], "file"),
            [name, &format!("clusters/{name}")]
        );
        assert_eq!(
            each(&report["errors"], "message"),
            ["an ignore file must be a regular file, not a pipe or a device"; 2]
        );
    }
    Folder::with(&[("m.yaml", MONITOR), (".riskgateignore", "a\n[z-a]\n")])
        .riskgate("check .")
        .exits(2)
        .says("error: .riskgateignore:2: ");
}
