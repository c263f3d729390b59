//! The job that checks each pull request, and the code owners who keep it from being switched off.

use crate::schema::vocabulary;

const GITHUB_JOB: &str = include_str!("../../examples/ci/github-check.yml");
const GITLAB_JOB: &str = include_str!("../../examples/ci/gitlab-ci.yml");
const CODE_OWNERS: &str = include_str!("../../examples/ci/CODEOWNERS");

vocabulary! {
    /// Where the repository is hosted.
    CiHost {
        GitHub = "github",
        GitLab = "gitlab",
    }
}

#[derive(Clone, Copy)]
pub struct Ci<'a> {
    pub host: CiHost,
    pub owner: &'a str,
}

impl Ci<'_> {
    /// The one that the example names.
    pub const PLACEHOLDER_OWNER: &'static str = "@hospital/clinical-safety";

    pub fn owners_path(&self) -> &'static str {
        match self.host {
            CiHost::GitHub => ".github/CODEOWNERS",
            CiHost::GitLab => ".gitlab/CODEOWNERS",
        }
    }

    pub(super) fn files(&self) -> [(String, String); 2] {
        let (path, job) = match self.host {
            CiHost::GitHub => (".github/workflows/riskgate.yml", GITHUB_JOB),
            CiHost::GitLab => (".gitlab-ci.yml", GITLAB_JOB),
        };
        let owners = CODE_OWNERS.replace(Self::PLACEHOLDER_OWNER, self.owner);
        [
            (path.to_owned(), job.to_owned()),
            (self.owners_path().to_owned(), owners),
        ]
    }
}
