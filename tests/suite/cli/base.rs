//! Old objects from git and from files.

use crate::support::*;

fn repository() -> Folder {
    let folder = Folder::repository(&[
        ("dev/m.yaml", &with_threshold("0.94")),
        ("prod/m.yaml", &with_threshold("0.7")),
    ]);
    folder.git("switch --create change");
    folder
}

#[test]
fn a_step_is_measured_from_the_merge_base() {
    let folder = repository();
    folder.git("switch main");
    folder.write("prod/m.yaml", with_threshold("0.8"));
    folder.commit();
    folder.git("switch change");
    folder.write("prod/m.yaml", with_threshold("0.85"));
    folder.riskgate("check .").exits(0);
    folder
        .riskgate("check . --base main")
        .exits(1)
        .says("0.7 to 0.85 is a step up of 0.15")
        .says("1 denied");
    folder
        .command(BINARY, "check m.yaml --base main")
        .current_dir(folder.path("prod"))
        .run()
        .exits(1)
        .says("step up of 0.15");
    riskgate("check --base main")
        .arg(folder.path("prod"))
        .run()
        .exits(1)
        .says("step up of 0.15");
}

#[test]
fn a_monitor_is_paired_with_its_old_self_wherever_it_moves() {
    let folder = repository();
    folder.write("new-site/m.yaml", with_threshold("0.82"));
    folder
        .riskgate("check . --base main")
        .exits(0)
        .omits("raising")
        .omits("lowering");
    folder.git("clean -fd");
    folder.git("rm prod/m.yaml");
    folder.write(
        "live/seoul.json",
        monitor("m", json!({"highRiskThreshold": 0.9})).to_string(),
    );
    for paths in [".", "live"] {
        folder
            .riskgate(&format!("check {paths} --base main"))
            .exits(1)
            .says("0.7 to 0.9 is a step up");
    }
    folder
        .command(BINARY, "check - --base main")
        .feed(MONITOR)
        .exits(2)
        .says("cannot tell which old monitor this replaces");
}

#[test]
fn old_folders_pair_by_the_path_below_them() {
    let folder = Folder::with(&[
        ("old/dev/m.yaml", &with_threshold("0.94")),
        ("old/prod/m.yaml", &with_threshold("0.7")),
        ("new/dev/m.yaml", &with_threshold("0.9")),
        ("new/prod/m.yaml", &with_threshold("0.9")),
    ]);
    for arguments in [
        "new --old old",
        "new/prod --old old",
        "new/prod/m.yaml --old old",
        "new --old old/dev --old old/prod",
    ] {
        folder
            .riskgate(&format!("check {arguments}"))
            .exits(1)
            .says("--> new/prod/m.yaml")
            .says("0.7 to 0.9")
            .says("1 denied");
    }
    folder
        .riskgate("check new --old gone")
        .exits(2)
        .says("gone: cannot be read");
}

#[test]
fn a_shallow_clone_is_told_how_to_fetch_its_base() {
    let origin = repository();
    origin.write("prod/m.yaml", with_threshold("0.9"));
    origin.commit();
    let clone = Folder::new();
    clone.git(&format!(
        "clone --depth=1 --branch=change file://{} .",
        origin.path("").display()
    ));
    let refusal = clone
        .riskgate("check . --base origin/main")
        .exits(2)
        .says("this clone is shallow");
    let advised_command = refusal.stderr.split('`').nth(1).unwrap();
    clone.git(advised_command.strip_prefix("git ").unwrap());
    clone
        .riskgate("check . --base origin/main")
        .exits(1)
        .says("error[threshold-step]");
}

#[test]
fn a_base_that_cannot_be_found_is_an_error() {
    repository()
        .riskgate("check . --base origin/mian")
        .exits(2)
        .says("does not know the revision origin/mian");
    Folder::with(&[("m.yaml", MONITOR)])
        .riskgate("check . --base main")
        .exits(2)
        .says("not in a git checkout");
}

#[test]
fn files_of_one_name_in_several_named_folders_pair_with_their_own() {
    let folder = Folder::with(&[
        ("old/dev/m.yaml", &with_threshold("0.9")),
        ("old/prod/m.yaml", &with_threshold("0.7")),
        ("new/dev/m.yaml", &with_threshold("0.9")),
        ("new/prod/m.yaml", &with_threshold("0.9")),
    ]);
    for paths in ["new/prod", "new/dev new/prod"] {
        folder
            .riskgate(&format!("check {paths} --old old/dev --old old/prod"))
            .exits(1)
            .says("0.7 to 0.9")
            .says("1 denied");
    }
    folder.write("empty.yaml", "");
    folder
        .riskgate("check new --old empty.yaml")
        .exits(2)
        .says("--old: found no RiskMonitor");
}

#[test]
fn an_old_file_in_a_legacy_encoding_still_gives_its_monitor() {
    let folder = repository();
    let korean_in_cp949 = b"# \xc7\xd1\xb1\xdb\n";
    folder.write(
        "prod/m.yaml",
        [korean_in_cp949, with_threshold("0.7").as_bytes()].concat(),
    );
    folder.commit();
    folder.write("prod/m.yaml", with_threshold("0.9"));
    folder
        .riskgate("check . --base HEAD")
        .exits(1)
        .says("0.7 to 0.9 is a step up");
}

#[test]
fn an_old_version_that_cannot_be_known_is_no_create() {
    let folder = repository();
    folder.write("prod/m.yaml", with_threshold("[0.7"));
    folder.commit();
    folder.write("prod/m.yaml", with_threshold("0.9"));
    folder
        .riskgate("check . --base HEAD")
        .exits(2)
        .says("prod/m.yaml: its old version is unknown, since at the base prod/m.yaml:12:");
    folder
        .riskgate("check . --base HEAD~1")
        .exits(1)
        .says("0.7 to 0.9 is a step up");

    folder.git("init sites");
    folder.write("sites/m.yaml", MONITOR);
    folder
        .riskgate("check dev sites --base main")
        .exits(2)
        .says("sites/m.yaml: is in another git repository than --base");
}
