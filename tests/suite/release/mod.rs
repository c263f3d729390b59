//! What a release ships, and the examples that put it to work in CI.

mod comment;
mod comment_failures;
mod example_jobs;
mod files;
mod image;

use std::fs;

use sha2::{Digest, Sha256};

use crate::support::*;

const VERSION: &str = env!("CARGO_PKG_VERSION");

const BASE_URL: &str = "https://downloads.example/riskgate";

/// What the stand-in binary prints, unless it is asked for its version.
const STAND_IN_RAN: &str = "the stand-in ran";

/// Runs the script in `folder`. Its files go to `dist` there.
fn release(folder: &Folder, arguments: &str) -> Ran {
    folder
        .command(&project("scripts/release.sh"), "--output dist")
        .args(arguments.split_whitespace())
        .run()
}

/// A folder with the file `stand-in`, which takes far less time to pack than the real binary.
fn with_stand_in(version: &str) -> Folder {
    let script = format!(
        "#!/bin/sh\nif [ \"$1\" = --version ]; then echo riskgate {version}; else echo {STAND_IN_RAN}; fi\n"
    );
    Folder::with(&[("stand-in", &script)])
}

/// Runs these steps on a stand-in binary.
fn release_of_stand_in(steps: &str) -> Folder {
    let folder = with_stand_in(VERSION);
    let arguments = format!("--binary stand-in --allow-dynamic --base-url {BASE_URL} {steps}");
    release(&folder, &arguments).exits(0);
    folder
}

fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => panic!("there is no release for {other}"),
    }
}

fn archive_name() -> String {
    format!("riskgate-{VERSION}-linux-{}.tar.gz", architecture())
}

fn image_name() -> String {
    format!("riskgate-{VERSION}-linux-{}.oci.tar", architecture())
}

fn sha256(folder: &Folder, name: &str) -> String {
    let bytes = fs::read(folder.path(name)).unwrap();
    format!("{:x}", Sha256::digest(bytes))
}
