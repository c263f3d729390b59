//! What is written, and what never is.

use super::*;

#[test]
fn the_example_gives_these_files() {
    let folder = Folder::new();
    for name in ["running.yaml", "validation.csv"] {
        folder.write(name, project_file(&format!("examples/adoption/{name}")));
    }
    let flags = "--validation validation.csv --ci github --owner @clinic/safety";
    let arguments = format!("init gate --observed running.yaml -l app=risk {KEYS} {flags}");
    let mut text = folder.riskgate(&arguments).exits(0).stdout;
    for path in [
        "policy.yaml",
        "clusters/busan/risk.yaml",
        "policy-cases/prod.yaml",
        "annotations.sh",
        ".github/CODEOWNERS",
    ] {
        text += &format!("\n=== {path}\n{}", folder.read(&format!("gate/{path}")));
    }
    insta::assert_snapshot!(text);
    assert_eq!(
        folder.read("gate/.github/workflows/riskgate.yml"),
        project_file("examples/ci/github-check.yml")
    );
    assert_passes_as_it_is(&folder);
}

#[test]
fn a_file_is_never_replaced_and_then_no_other_is_written() {
    for present in [
        "policy.yaml",
        "clusters/site-0/risk.yaml",
        ".gitlab-ci.yml",
        ".gitlab/CODEOWNERS",
    ] {
        let folder = exported(&site(0, "0.8"));
        let path = format!("gate/{present}");
        folder.write(&path, "mine");
        let before = listing(&folder);
        init(&folder, "--ci gitlab")
            .exits(2)
            .says(&format!("would replace {path}"));
        assert_eq!(
            (listing(&folder), folder.read(&path)),
            (before, "mine".to_owned())
        );
    }
    let folder = exported(&site(0, "0.8"));
    folder.link("gate/policy.yaml", "../elsewhere.yaml");
    init(&folder, "")
        .exits(2)
        .says("would replace gate/policy.yaml");
    assert!(!folder.path("elsewhere.yaml").exists());
}

#[test]
fn a_folder_that_exists_keeps_what_it_has() {
    let folder = exported(&site(0, "0.8"));
    folder.write("gate/.github/workflows/build.yml", "mine");
    init(&folder, "--ci github").exits(0);
    assert_eq!(folder.read("gate/.github/workflows/build.yml"), "mine");
    assert!(
        folder
            .read("gate/.github/workflows/riskgate.yml")
            .contains("riskgate check")
    );
    assert_passes_as_it_is(&folder);
}

#[test]
fn a_write_that_fails_takes_back_the_others() {
    // Whichever is moved first, one of these is in the way after others have been moved.
    for in_the_way in ["clusters", "policy-cases", ".github"] {
        let folder = exported(&site(0, "0.8"));
        folder.write(&format!("gate/{in_the_way}"), "a file");
        let before = listing(&folder);
        init(&folder, "--ci github")
            .exits(2)
            .says("nothing was written to gate")
            .says(in_the_way);
        assert_eq!(listing(&folder), before);
    }
}

#[test]
fn a_full_disk_leaves_nothing() {
    let folder = exported(&site(0, "0.8"));
    let script = format!(
        "trap '' XFSZ; ulimit -f 1; exec {BINARY} init new/gate --observed running.json -l app=risk {KEYS}"
    );
    let ran = folder.command("sh", "-c").arg(script).run();
    ran.exits(2)
        .says("nothing was written to new/gate")
        .says("too large");
    assert_eq!(listing(&folder), ["running.json"]);
}

#[test]
fn bad_input_writes_nothing() {
    let folder = exported(&site(0, "0.8"));
    folder.write("broken.yaml", "a: [");
    let before = listing(&folder);
    for (flags, reason) in [
        ("--observed broken.yaml", "broken.yaml:1"),
        ("--validation missing.csv", "missing.csv: cannot be read"),
        ("--key threshold=T", "did you mean highRiskThreshold?"),
        ("--key modelVersion=OTHER", "modelVersion is named twice"),
        ("-n elsewhere", "no Deployment is marked or selected"),
        ("--container web", "has no container \"web\"; it has api"),
    ] {
        init(&folder, flags).exits(2).says(reason);
        assert_eq!(listing(&folder), before);
    }
}

#[test]
fn users_text_stays_text_in_the_policy_and_the_script() {
    let odd = "$(touch${IFS}x)';[a],#{b}";
    let env = json!({"env": [{"name": odd.replace(',', ""), "value": "0.8"}, {"name": "MODEL", "value": &odd[1..]}]});
    let folder = exported(&[unmarked("on", env)]);
    let key = format!("highRiskThreshold={}", odd.replace(',', ""));
    let arguments = format!(
        "init gate --observed running.json -l app=risk --key modelVersion=MODEL --key {key}"
    );
    folder.riskgate(&arguments).exits(0);
    assert_passes_as_it_is(&folder);
    let script = "kubectl() { printf '%s\\n' \"$@\"; }; . gate/annotations.sh";
    let words = folder.command("sh", "-c").arg(script).run().exits(0).stdout;
    assert!(
        words.contains(&format!("\nsamd.tirosh.ai/keys=modelVersion=MODEL,{key}\n")),
        "{words}"
    );
    assert!(!folder.path("x").exists());
}

#[test]
fn a_version_that_looks_like_a_date_is_kept_from_kustomize() {
    let dated = patched(literals("0.8"), json!({"image": "risk:2027-01-15"}));
    let folder = exported(&[unmarked("seoul", dated)]);
    init(&folder, "").exits(0);
    assert_passes_as_it_is(&folder);
    let monitor = folder.read("gate/clusters/seoul/risk.yaml");
    assert!(
        monitor.contains("desiredImageTag: \"2027-01-15\"\n"),
        "{monitor}"
    );
}
