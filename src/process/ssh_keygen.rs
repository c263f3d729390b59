//! Signs with `ssh-keygen`, as git does. It alone reads the private key, or asks the agent or the hardware.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::text::escape;

pub struct SshKey<'a>(pub &'a Path);

impl SshKey<'_> {
    /// Of the public key. That needs no passphrase.
    pub fn fingerprint(&self) -> Result<String> {
        let listed = self.run(&["-l", "-E", "sha256"], None)?;
        let mut words = listed.split_whitespace();
        let fingerprint = words.find(|word| word.starts_with("SHA256:"));
        Ok(fingerprint
            .context("ssh-keygen printed no fingerprint")?
            .to_owned())
    }

    /// The base64 of the signature, without its armour.
    pub fn sign(&self, namespace: &str, text: &str) -> Result<String> {
        // Not on standard input, from which ssh-keygen may have to read a passphrase.
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        let message = folder.path().join("approval");
        fs::write(&message, text).context("cannot write the text to sign")?;
        self.run(&["-q", "-Y", "sign", "-n", namespace], Some(&message))?;
        let armoured = fs::read_to_string(message.with_extension("sig"))
            .context("ssh-keygen wrote no signature")?;
        let lines = armoured.lines();
        Ok(lines.filter(|line| !line.starts_with("-----")).collect())
    }

    /// It shares the terminal and has no time limit, as it may wait for a passphrase or a touch.
    fn run(&self, flags: &[&str], file: Option<&Path>) -> Result<String> {
        let mut command = Command::new("ssh-keygen");
        command.args(flags).arg("-f").arg(self.0).args(file);
        let output = (command.stdin(Stdio::inherit()).stderr(Stdio::inherit()))
            .output()
            .context("cannot run ssh-keygen; install OpenSSH 8.2 or later")?;
        ensure!(
            output.status.success(),
            "ssh-keygen could not use the key {}; its own message is above",
            escape(&self.0.to_string_lossy())
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
