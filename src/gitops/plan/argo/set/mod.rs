//! The Applications that an ApplicationSet makes of its template.

mod clusters;
mod generators;
mod git;

use std::collections::HashSet;

use serde_json::{Value, json};

use super::helm;
use crate::gitops::model::argo::{ApplicationSetSpec, sources};
use crate::gitops::model::{Definition, Fields, Object, parse, typed, with_usual_case};
use crate::gitops::plan::planner::Planner;
use crate::gitops::render::Job;
use crate::gitops::stop::{Result, fail, not_rendered};
use crate::gitops::template::{Language, Parameters, with_wildcards};
use crate::manifest::merge_patch;

const RESOURCES_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// Adds a job for each generator.
pub fn plan_set(set: &Definition, planner: &mut Planner<'_>) {
    let spec: ApplicationSetSpec = match typed(set.spec(), "its spec") {
        Ok(spec) => spec,
        Err(stop) => return planner.add(|_| Err(stop)),
    };
    let language = Language::of(&spec);
    let mut names = HashSet::new();
    for generator in &spec.generators {
        let own_template = generator
            .entries()
            .find_map(|(_, body)| body.get("template"));
        let template = fill_blanks(own_template.unwrap_or(&Value::Null), &spec.template);
        planner.add(|planner| {
            let generated = generators::generate(generator, &language, planner).and_then(|all| {
                all.iter()
                    .map(|parameters| application(set, &spec, &language, &template, parameters))
                    .collect()
            });
            let applications: Vec<Value> =
                generated.inspect_err(|_| note_inputs(set, &template, planner))?;
            for application in &applications {
                let name = application["metadata"]["name"].as_text();
                if !names.insert(name.clone()) {
                    fail!("it generates two applications named {name}");
                }
            }
            Ok(Job::Generated(applications))
        });
    }
}

fn application(
    set: &Definition,
    spec: &ApplicationSetSpec,
    language: &Language,
    template: &Value,
    parameters: &Parameters,
) -> Result<Value> {
    language.pay_for_a_copy(template)?;
    let mut body = template.clone();
    if !parameters.values.is_empty() {
        body = language.fill(template, parameters)?;
        if !spec.sync_policy.preserve_resources_on_deletion
            && !body["metadata"]["finalizers"].is_set()
        {
            body = merge_patch(
                body,
                json!({"metadata": {"finalizers": [RESOURCES_FINALIZER]}}),
            );
        }
    }
    if let Some(patch) = &spec.template_patch {
        let patch = parse(
            "templatePatch",
            language.fill_text(patch, parameters)?.as_bytes(),
        )?;
        body = apply_template_patch(body, patch)?;
    }
    Ok(as_application(set, body))
}

/// A strategic merge patch, which on an Application differs from a JSON merge patch only as follows.
fn apply_template_patch(body: Value, mut patch: Value) -> Result<Value> {
    if patch.is_null() {
        return Ok(body);
    }
    if !patch.is_object() {
        fail!("its templatePatch is not a mapping");
    }
    if has_directive(&patch) {
        not_rendered!(
            "its templatePatch has a directive such as $patch, which riskgate does not apply"
        );
    }
    let values =
        |application: &Value| application["spec"]["source"]["helm"]["valuesObject"].clone();
    let old_values = values(&body);
    for (key, new) in values(&patch).entries() {
        if let (Value::Object(_), Value::Object(_)) | (Value::Array(_), Value::Array(_)) =
            (&old_values[key], new)
        {
            fail!(
                "its templatePatch merges into valuesObject.{key}, and Argo CD can merge only the top level of a valuesObject"
            );
        }
    }
    if let Some(Value::Array(finalizers)) = patch.pointer_mut("/metadata/finalizers") {
        for old in body["metadata"]["finalizers"].items() {
            if !finalizers.contains(old) {
                finalizers.push(old.clone());
            }
        }
    }
    let project = body["spec"]["project"].clone();
    Ok(merge_patch(
        with_usual_case(merge_patch(body, patch), "its templatePatch")?,
        json!({"spec": {"project": project}}),
    ))
}

fn has_directive(patch: &Value) -> bool {
    let is_directive = |key: &str| {
        [
            "$patch",
            "$retainKeys",
            "$setElementOrder",
            "$deleteFromPrimitiveList",
        ]
        .iter()
        .any(|name| key.starts_with(name))
    };
    patch
        .entries()
        .any(|(key, field)| is_directive(key) || has_directive(field))
        || patch.items().any(has_directive)
}

fn as_application(set: &Definition, body: Value) -> Value {
    let metadata = json!({"namespace": set.key.namespace});
    merge_patch(
        body,
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata}),
    )
}

/// A generator's own template, with whatever it leaves blank taken from the set's.
fn fill_blanks(own: &Value, set: &Value) -> Value {
    let (Value::Object(own_fields), Value::Object(set_fields)) = (own, set) else {
        let is_blank = !own.is_object() && (!own.is_set() || *own == 0);
        return if is_blank && !set.is_null() {
            set.clone()
        } else {
            own.clone()
        };
    };
    let mut merged = set_fields.clone();
    for (key, own) in own_fields {
        // To Argo CD a `valuesObject` is one opaque value.
        let is_whole = key == "valuesObject" && own.is_object();
        merged.insert(
            key.clone(),
            if is_whole {
                own.clone()
            } else {
                fill_blanks(own, &set[key])
            },
        );
    }
    merged.into()
}

/// Takes the files that a template could name for inputs, so that a change to one shows although nothing is generated.
fn note_inputs(set: &Definition, template: &Value, planner: &mut Planner<'_>) {
    let object = Object::generated(as_application(set, with_wildcards(template)));
    let Some(application) = Definition::of(&object, None) else {
        return;
    };
    let snapshot = planner.revision.snapshot.clone();
    for source in sources(application.spec()) {
        helm::note_value_files(&application, &source, planner);
        // A path that starts with a placeholder could be any folder.
        if let Some(folder) = source.json["path"].text()
            && !folder.starts_with('*')
            && planner
                .revision
                .checkout
                .is_at(&source.json["repoURL"].as_text())
        {
            planner.note_matching(&snapshot, folder, "**");
        }
    }
}
