//! A run of `kustomize` on a copy of the files that it reads.

use std::collections::BTreeMap;
use std::ffi::OsStr;

use super::capabilities::Capabilities;
use super::substitute::Substitution;
use super::tools::Tools;
use crate::git::{File, Files};
use crate::gitops::model::flux::CommonMetadata;
use crate::gitops::stop::Result;
use crate::process::{Output, Sandbox};

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Build {
    /// As they are written in the repository.
    pub files: Files,
    /// Symbolic links, each with the real path that it leads to.
    pub links: BTreeMap<String, String>,
    pub folder: String,
    /// Laid over `files`: the top kustomization, if the application changes it or there is none.
    pub generated: Files,
    /// The arguments of each `kustomize edit` to run before the build.
    pub edits: Vec<Vec<String>>,
    /// Whether a kustomization may load a file from outside its own folder.
    pub unrestricted: bool,
    /// `None` unless it inflates a chart.
    pub helm: Option<Capabilities>,
    pub substitution: Option<Substitution>,
    pub common_metadata: CommonMetadata,
}

impl Build {
    pub fn inputs(&self) -> impl Iterator<Item = &File> {
        self.files.values().chain(self.generated.values())
    }

    pub fn run(&self, tools: &Tools) -> Result<Output> {
        let sandbox = Sandbox::new()?;
        for (path, file) in self.files.iter().chain(&self.generated) {
            sandbox.write(path, &file.content)?;
        }
        for (path, target) in &self.links {
            sandbox.link(path, target)?;
        }
        for edit in &self.edits {
            let arguments = [&["edit".to_owned()], &edit[..]].concat();
            tools.kustomize.run(&sandbox, &self.folder, &arguments)?;
        }

        let restrictor = if self.unrestricted {
            "LoadRestrictionsNone"
        } else {
            "LoadRestrictionsRootOnly"
        };
        let folder = format!("./{}", self.folder);
        let mut arguments =
            Vec::from(["build", "--load-restrictor", restrictor, &folder].map(OsStr::new));
        let capabilities = self.helm.as_ref().map(|helm| helm.flags("--helm-"));
        if let Some(capabilities) = &capabilities {
            arguments.extend(capabilities.iter().map(OsStr::new));
            arguments.extend(["--enable-helm", "--helm-command"].map(OsStr::new));
            arguments.push(tools.helm.lend().as_os_str());
        }
        let output = tools.kustomize.run(&sandbox, "", &arguments)?;
        let Some(substitution) = &self.substitution else {
            return Ok(output);
        };
        // What could not be masked must not be made.
        substitution.made_of_secrets(self.inputs())?;
        substitution.apply(output)
    }
}
