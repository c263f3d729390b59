//! Questions to the user's `git`. None of them changes the working tree or the index.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::manifest::MAX_FILE_BYTES;
use crate::process::{self, ProcessError};
use crate::text::shown;

const TIME_LIMIT: Duration = Duration::from_secs(300);
const FULL_CHECKOUT: &str = "check out with fetch-depth: 0 (GitHub) or GIT_DEPTH: 0 (GitLab)";

/// A git checkout.
#[derive(Clone, Debug)]
pub struct Repository {
    /// The top of the working tree, with no symbolic link in it.
    pub root: PathBuf,
}

/// One line of `git ls-tree`.
pub struct TreeEntry {
    pub mode: String,
    pub object: String,
    pub path: String,
}

impl TreeEntry {
    /// Reads `MODE TYPE OBJECT<tab>PATH`.
    fn parse(line: &str) -> Option<Self> {
        let (details, path) = line.split_once('\t')?;
        let [mode, _, object] = details.split(' ').collect::<Vec<_>>().try_into().ok()?;
        Some(Self {
            mode: mode.to_owned(),
            object: object.to_owned(),
            path: path.to_owned(),
        })
    }
}

/// What a commit does to a file.
pub enum Event {
    Added,
    /// A move or a copy is not one.
    AddedUnderAnyName,
    /// It adds or removes a line that matches this pattern.
    LineEdited(&'static str),
}

impl Repository {
    pub fn containing(folder: &Path) -> Result<Self> {
        let somewhere_inside = Self {
            root: folder.to_owned(),
        };
        let top = somewhere_inside
            .ask(&["rev-parse", "--show-toplevel"])
            .with_context(|| format!("{} is not in a git checkout", folder.display()))?;
        let root = Path::new(&top).canonicalize()?;
        Ok(Self { root })
    }

    /// The path of `file` from the top of the working tree, if it is inside. It need not exist.
    pub fn relative(&self, file: &Path) -> Option<String> {
        let file = std::path::absolute(file).ok()?;
        // Links are resolved in the nearest folder that exists, and the rest is kept as written.
        for folder in file.ancestors().skip(1) {
            if let Ok(real_folder) = folder.canonicalize() {
                let real = real_folder.join(file.strip_prefix(folder).ok()?);
                return Some(real.strip_prefix(&self.root).ok()?.to_str()?.to_owned());
            }
        }
        None
    }

    /// The id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        let commit = format!("{revision}^{{commit}}");
        match self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ]) {
            Ok(id) => Ok(id),
            Err(_) => bail!(
                "git does not know the revision {}; {}",
                shown(revision),
                self.how_to_get(revision)
            ),
        }
    }

    fn how_to_get(&self, revision: &str) -> String {
        if revision == "HEAD" {
            return "this repository has no commit yet".to_owned();
        }
        if !self.is_shallow() {
            return "check its spelling, or get it with `git fetch`".to_owned();
        }
        let fetch = match revision.strip_prefix("origin/").map(shown) {
            Some(branch) => format!("`git fetch --unshallow origin {branch}:refs/remotes/origin/{branch}`"),
            None => "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'` and name a branch as origin/NAME".to_owned(),
        };
        format!("this clone is shallow: run {fetch}, or {FULL_CHECKOUT}")
    }

    /// The commit at which `head` left `base`, which is what a pull request is compared with.
    pub fn merge_base(&self, base: &str, head: &str) -> Result<String> {
        if let Ok(commit) = self.ask(&["merge-base", &self.commit(base)?, &self.commit(head)?]) {
            return Ok(commit);
        }
        let problem = format!(
            "{} and {} have no common ancestor",
            shown(base),
            shown(head)
        );
        if self.is_shallow() {
            bail!(
                "{problem} in this shallow clone: run `git fetch --unshallow`, or {FULL_CHECKOUT}"
            );
        }
        bail!(problem)
    }

    /// The name of the branch that `revision` is, without its remote.
    pub fn branch_name(&self, revision: &str) -> Option<String> {
        let question = [
            "rev-parse",
            "--symbolic-full-name",
            "--verify",
            "--end-of-options",
            revision,
        ];
        let full_name = self.ask(&question).ok()?;
        if let Some(branch) = full_name.strip_prefix("refs/heads/") {
            return Some(branch.to_owned());
        }
        let (_remote, branch) = full_name.strip_prefix("refs/remotes/")?.split_once('/')?;
        Some(branch.to_owned())
    }

    pub fn is_tracked(&self, path: &str) -> bool {
        self.ask(&[
            "--literal-pathspecs",
            "ls-files",
            "--error-unmatch",
            "--",
            path,
        ])
        .is_ok()
    }

    pub fn remote_urls(&self) -> Vec<String> {
        // git exits 1 when there is no remote.
        let Ok(settings) = self.ask(&["config", "--get-regexp", r"^remote\..*\.url$"]) else {
            return Vec::new();
        };
        settings
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(_name, url)| url.to_owned())
            .collect()
    }

    pub(super) fn tree(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        self.list(&["ls-tree", "-r", "-z", "--full-tree", commit])?
            .iter()
            .map(|line| TreeEntry::parse(line).context("cannot read git's list of files"))
            .collect()
    }

    pub(super) fn tracked_files(&self) -> Result<Vec<String>> {
        self.list(&["ls-files", "-z"])
    }

    /// The paths that a commit of everything would hold, and tracked ones that were deleted.
    pub(super) fn working_files(&self) -> Result<Vec<String>> {
        self.list(&[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ])
    }

    /// The paths that may differ between `base` and `head`, or else the working tree.
    /// Some may only have been touched, since finding that out would write to the index.
    pub fn possibly_changed(&self, base: &str, head: Option<&str>) -> Result<Vec<String>> {
        if let Some(head) = head {
            return self.list(&["diff-tree", "-r", "-z", "--name-only", base, head, "--"]);
        }
        let mut paths = self.list(&["diff-index", "-z", "--name-only", base, "--"])?;
        for untracked in self.list(&["ls-files", "-z", "--others", "--exclude-standard"])? {
            paths.push(untracked.trim_end_matches('/').to_owned());
        }
        Ok(paths)
    }

    pub(super) fn blobs(&self) -> Result<Blobs> {
        let mut child = self
            .git(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let requests = child.stdin.take().context("git has no input")?;
        let replies = BufReader::new(child.stdout.take().context("git has no output")?);
        Ok(Blobs {
            child,
            requests,
            replies,
        })
    }

    /// The last commit up to `commit`, on its first parents, in which any of the `events` befell its file.
    pub fn latest(&self, commit: &str, events: &[(Event, &String)]) -> Result<String> {
        let mut commits = Vec::new();
        for (event, path) in events {
            let (follow, filter) = match event {
                Event::Added => ("--no-follow", "--diff-filter=A".to_owned()),
                Event::AddedUnderAnyName => ("--follow", "--diff-filter=A".to_owned()),
                Event::LineEdited(pattern) => ("--no-follow", format!("-G{pattern}")),
            };
            let log = "--literal-pathspecs log -1 --first-parent --no-patch --no-textconv --no-show-signature --format=%H";
            let mut question = Vec::from_iter(log.split(' '));
            question.extend([follow, &filter, commit, "--", path]);
            commits.push(self.ask(&question)?);
        }
        let mut question = vec!["rev-list", "-1", "--topo-order", "--parents"];
        question.extend(
            commits
                .iter()
                .map(String::as_str)
                .filter(|found| !found.is_empty()),
        );
        let answer = self.ask(&question)?;
        match answer.split_once(' ') {
            Some((found, _parents)) => Ok(found.to_owned()),
            None if self.is_shallow() => {
                bail!("this clone is shallow: run `git fetch --unshallow`, or {FULL_CHECKOUT}")
            }
            None => Ok(answer),
        }
    }

    fn is_shallow(&self) -> bool {
        self.ask(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    /// The items of an answer that was asked for with `-z`.
    fn list(&self, arguments: &[&str]) -> Result<Vec<String>> {
        let answer = self.ask(arguments)?;
        Ok(answer.split_terminator('\0').map(str::to_owned).collect())
    }

    fn ask(&self, arguments: &[&str]) -> Result<String, ProcessError> {
        let output = process::run(&mut self.git(arguments), TIME_LIMIT)?;
        let answer = String::from_utf8_lossy(&output.stdout);
        Ok(answer.trim_end_matches('\n').to_owned())
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            // A checkout's own settings could otherwise name a program for git to run.
            .args(["-c", "core.fsmonitor=false", "-C"])
            .arg(&self.root)
            .args(arguments)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_TERMINAL_PROMPT", "0");
        // A git hook inherits these, as paths relative to the folder that `-C` has just left.
        command
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE")
            .env_remove("GIT_WORK_TREE");
        command
    }
}

/// One running `git cat-file`, which hands out the content of files.
pub struct Blobs {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn read(&mut self, object: &str) -> Result<Vec<u8>> {
        self.requests.write_all(format!("{object}\n").as_bytes())?;
        // The reply is `OBJECT TYPE LENGTH` on a line, the content, and a newline.
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let length: usize = header
            .split_whitespace()
            .nth(2)
            .and_then(|length| length.parse().ok())
            .context("git does not have its content")?;
        let mut reply = self.replies.by_ref().take(length as u64 + 1);
        if length > MAX_FILE_BYTES {
            io::copy(&mut reply, &mut io::sink())?;
            bail!(
                "it is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            );
        }
        let mut content = Vec::with_capacity(length + 1);
        reply.read_to_end(&mut content)?;
        ensure!(content.len() > length, "git stopped in the middle of it");
        content.truncate(length);
        Ok(content)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
