//! The script that marks each runtime.

use std::collections::HashSet;

use super::site::{Annotations, Site};
use crate::text::shell_quoted;

const HEAD: &str = "\
#!/bin/sh
# Marks each runtime, and says under which names it keeps its values. No pod restarts.
# Arguments go to kubectl, as in: sh annotations.sh --dry-run=server
# Put the same annotations in the manifests or charts of these objects, so that a new object has them too.
set -eu
";

pub(super) fn write(sites: &[Site], context: Option<&str>) -> String {
    let context = context.map(|name| format!(" --context={}", word(name)));
    let mut text = HEAD.to_owned();
    let mut annotate = |namespace: &str, object: String, annotations: &Annotations| {
        if annotations.is_empty() {
            return;
        }
        text += &format!(
            "\nkubectl annotate{} \"$@\" --overwrite -n {} {}",
            context.as_deref().unwrap_or_default(),
            word(namespace),
            word(&object)
        );
        for (key, value) in annotations {
            text += &format!(" \\\n  {}", word(&format!("{key}={value}")));
        }
        text += "\n";
    };
    let mut config_maps = HashSet::new();
    for site in sites {
        let namespace = &site.key.namespace;
        // First, since a Deployment's variables may lead to its keys.
        if let Some((name, annotations)) = &site.config_map
            && config_maps.insert((namespace, name))
        {
            annotate(namespace, format!("configmap/{name}"), annotations);
        }
        let deployment = format!("deployment/{}", site.key.name);
        annotate(namespace, deployment, &site.deployment_annotations);
    }
    text
}

/// `text` as one word that a shell leaves as it is.
pub fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,:@".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        shell_quoted(text)
    }
}
