//! One render, with every file and argument that it depends on.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use super::kustomize::Build;
use super::release::{Release, ValuesInput};
use crate::git::{File, Files};
use crate::gitops::stop::Stop;

#[derive(PartialEq, Eq, Hash)]
pub enum Job {
    Helm(Release),
    Kustomize(Build),
    /// Plain files, taken as they are.
    Manifests(Files),
    /// What an ApplicationSet's generators made.
    Generated(Vec<Value>),
    /// It cannot be run. The files are those that it would have read, as far as is known.
    Stopped(Stop, Files),
}

impl Job {
    /// Whether the output might hold an Application, an ApplicationSet or a Flux Kustomization.
    pub fn may_define_a_tree(&self) -> bool {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"(?-u)\bkind[\\"']*\s*[:=]\s*[\\"']*Application(Set)?\b|kustomize\.toolkit\.fluxcd\.io/v"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        self.mentions(&PATTERN)
    }

    /// Whether the output might hold any application, or a source or a cluster that one names.
    pub fn may_affect_others(&self) -> bool {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r"(helm|source)\.(toolkit|extensions)\.fluxcd\.io/v|fluxcd\.controlplane\.io/v|argocd\.argoproj\.io/secret-type";
            Regex::new(pattern).expect("the pattern is valid")
        });
        self.may_define_a_tree() || self.mentions(&PATTERN)
    }

    /// Whether the output might hold a RiskMonitor.
    pub fn may_hold_a_monitor(&self) -> bool {
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"RiskMonitor|samd\.tirosh\.ai/v").expect("the pattern is valid")
        });
        self.mentions(&PATTERN)
    }

    /// Whether two runs might give different objects.
    pub(super) fn may_be_unstable(&self) -> bool {
        /// A template action that calls a function which is random, reads the clock or the network,
        /// or follows a map's order. Values count too, since `tpl` runs them.
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
            let start_of_a_call = r"(?-u)\{\{(([^}]|\}[^}])*[\s(|=])?";
            let functions = r"rand\w+|uuidv4|shuffle|gen[A-Z]\w+|htpasswd|bcrypt|encryptAES|now|ago|date\w*|htmlDate\w*|durationRound|getHostByName|keys|values";
            Regex::new(&format!(r"{start_of_a_call}({functions})\b")).expect("the pattern is valid")
        });
        match self {
            Self::Helm(release) => {
                let is_remote = |input: &ValuesInput| matches!(input, ValuesInput::Url(_));
                release.inputs.iter().any(is_remote) || self.mentions(&PATTERN)
            }
            Self::Kustomize(build) => build.helm.is_some(),
            Self::Manifests(_) | Self::Generated(_) | Self::Stopped(..) => false,
        }
    }

    /// A guess at how long it takes, beside others.
    pub(super) fn input_bytes(&self) -> usize {
        let files = match self {
            Self::Helm(release) => &release.chart.files,
            Self::Kustomize(Build { files, .. }) | Self::Manifests(files) => files,
            Self::Generated(_) | Self::Stopped(..) => return 0,
        };
        files.values().map(|file| file.content.len()).sum()
    }

    fn mentions(&self, pattern: &Regex) -> bool {
        // No pattern sees into UTF-16, so such a file may hold anything.
        let in_text = |text: &[u8]| {
            pattern.is_match(text) || text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff")
        };
        match self {
            Self::Helm(release) => release.any_input(in_text),
            Self::Kustomize(build) => build.inputs().any(|file| in_text(&file.content)),
            Self::Manifests(files) => files.values().any(|file| in_text(&file.content)),
            Self::Generated(_) => true,
            Self::Stopped(..) => false,
        }
    }

    /// Whether `text`, from the output, holds a variable whose value only the cluster knows.
    pub fn leaves_unresolved(&self, text: &str) -> bool {
        match self {
            Self::Kustomize(Build {
                substitution: Some(substitution),
                ..
            }) => substitution.leaves_unresolved(text),
            _ => false,
        }
    }

    /// The files whose objects end up in the output, or shape those that do.
    pub fn manifests(&self) -> impl Iterator<Item = &File> {
        let files = match self {
            Self::Kustomize(Build { files, .. }) | Self::Manifests(files) => Some(files),
            Self::Helm(_) | Self::Generated(_) | Self::Stopped(..) => None,
        };
        files.into_iter().flat_map(Files::values)
    }
}
