//! The variables of a Kustomization's `postBuild`.

use crate::gitops::model::Fields;
use crate::gitops::model::flux::{PostBuild, Reference};
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::Substitution;
use crate::gitops::stop::{Result, fail};

/// `None` if Flux leaves the text alone, as it does when there are no variables.
pub fn substitution(
    post_build: &PostBuild,
    namespace: &str,
    planner: &mut Planner<'_>,
) -> Result<Option<Substitution>> {
    let mut substitution = Substitution::default();
    let variables = &mut substitution.variables;
    let mut lacks_a_secret = false;
    for from in &post_build.substitute_from {
        let reference = Reference::new(&from.kind, namespace, &from.name);
        let Some(resource) = planner.find_rendered(&reference) else {
            substitution.is_open_ended = true;
            lacks_a_secret |= from.kind == "Secret";
            if !variables.is_empty() {
                planner.warn(format!("the {reference} is not in this repository, and may override the variables that are"));
            }
            continue;
        };
        for (name, value) in resource.object.data() {
            variables.insert(name.to_owned(), value);
        }
    }
    for (name, value) in &post_build.substitute {
        variables.insert(name.clone(), Some(value.as_text()));
    }
    if let Some(name) = variables.keys().find(|name| !is_valid_name(name)) {
        fail!("the name of its variable {name} is not valid");
    }

    // `--var` stands for what only the cluster has. It never overrides the repository, or it could hide a change.
    for (name, value) in &planner.settings.variables {
        let is_encrypted = variables.get(name) == Some(&None);
        if is_encrypted || (substitution.is_open_ended && !variables.contains_key(name)) {
            variables.insert(name.clone(), Some(value.clone()));
            if is_encrypted || lacks_a_secret {
                substitution.secrets.insert(name.clone());
            }
        }
    }
    for value in variables.values_mut().flatten() {
        value.retain(|c| c != '\n');
    }
    let applies = substitution.is_open_ended
        || !variables.is_empty()
        || post_build.substitute_strategy == "Always";
    Ok(applies.then_some(substitution))
}

fn is_valid_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
