//! The docs' commands for signing are run as they are written, and print what the docs show.

use std::os::unix::fs::PermissionsExt;

use regex::Regex;

use super::*;

/// The language and the text of each block of code under `heading`.
fn blocks(page: &str, heading: &str) -> Vec<[String; 2]> {
    let text = project_file(page);
    let (_, rest) = text.split_once(&format!("\n## {heading}\n")).unwrap();
    let section = rest.split("\n## ").next().unwrap();
    let block = Regex::new(r"(?s)```([\w-]+)\n(.*?)```").unwrap();
    let found = block.captures_iter(section);
    found
        .map(|found| found.extract().1.map(str::to_owned))
        .collect()
}

/// As a person who answers `y`, and types the same passphrase whenever it is asked for.
fn type_in(desk: &Desk, script: &str) -> String {
    let askpass = desk
        .folder
        .write("askpass", "#!/bin/sh\necho open sesame\n");
    std::fs::set_permissions(&askpass, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut shell = desk.command("sh", "-ec");
    shell
        .arg(format!(
            "riskgate() {{ '{BINARY}' \"$@\"; }}; exec 2>&1; {script}"
        ))
        .env("HOME", desk.folder.path(""))
        .env("SSH_ASKPASS", askpass)
        .env("SSH_ASKPASS_REQUIRE", "force");
    shell
        .feed("y\n")
        .exits(0)
        .stdout
        .replace("[y/N] ", "[y/N] y\n")
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_tutorial_leads_from_a_new_key_to_a_signed_change() {
    let desk = Desk::new(&[]);
    desk.folder.write(
        "examples/fleet/policy.yaml",
        project_file("examples/fleet/policy.yaml"),
    );
    let differs = Regex::new(r"SHA256:\S+|\d{4}-\d\d-\d\dT\S+Z").unwrap();
    for [language, text] in blocks("docs/tutorial.md", "Sign a change to the policy") {
        match &*language {
            "sh" => drop(type_in(&desk, &text)),
            "yaml" if text.contains("approvers") => {
                let lines = text.replace("ssh-ed25519 AAAA…", &desk.public(".ssh/riskgate"));
                desk.folder
                    .edit("current.yaml", "spec:\n", &format!("spec:\n{lines}"));
            }
            "yaml" => desk.folder.edit(
                "proposed.yaml",
                "      threshold: {min: 0.75, max: 0.90}\n",
                &text,
            ),
            _ => {
                let (command, shown) = text.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
                let printed = type_in(&desk, command);
                assert!(
                    differs.replace_all(&printed, "") == differs.replace_all(shown, ""),
                    "{command} prints\n{printed}"
                );
            }
        }
    }
    desk.folder
        .riskgate("check proposed.yaml --old current.yaml --allow-empty")
        .exits(0);
}

#[test]
#[ignore = "needs jq and ssh-keygen"]
fn an_auditor_needs_only_jq_and_ssh_keygen() {
    let desk = Desk::new(&["ann"]);
    desk.write("policy.json", &desk.policy(0.8, 1, &["ann"]));
    desk.approve("policy.json --key ann --reason CR-60 --yes")
        .run()
        .exits(0);
    let [_, script] = &blocks("docs/approvals.md", "Check a signature without riskgate")[0];
    assert!(type_in(&desk, script).starts_with("Good \"riskgate-policy\" signature for ann"));
    desk.folder.edit("policy.json", "CR-60", "CR-61");
    desk.command("sh", "-ec")
        .arg(script)
        .run()
        .exits(255)
        .says("incorrect signature");
}
