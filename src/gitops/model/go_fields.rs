//! Go reads the name of a JSON field in any case. That shows where no API server stands between a file and Argo CD.

use serde_json::{Map, Value};

use crate::gitops::stop::{Result, not_rendered};

/// Those of an Application and of a generator.
const FIELDS: &str = "annotationSelector apiVersions automated chart clusters commonAnnotationsEnvsubst components count \
    destination directories directory drySource elementsYaml exclude fileParameters files finalizers flatList \
    forceCommonAnnotations forceCommonLabels forceString generators git group helm ignoreMissingComponents \
    ignoreMissingValueFiles images include jsonnet key kind kubeVersion kustomize labelIncludeTemplates labelSelector \
    labelWithoutSelector list matchExpressions matrix merge mergeKeys metadata name namePrefix nameSuffix namespace \
    operator parameters passCredentials patch patches path pathParamPrefix plugin project recurse ref releaseName replicas \
    repoURL revision selector server skipCrds skipSchemaValidation skipTests source sourceHydrator sources spec syncPolicy \
    target targetRevision value valueFiles version";
/// Fields that hold maps, whose keys are taken as they are written.
const MAPS: &str = "annotations commonAnnotations commonLabels elements labels matchLabels options values valuesObject";

/// `value`, with each field's name in its usual case. `place` starts the reason why there is none.
pub fn with_usual_case(value: Value, place: &str) -> Result<Value> {
    let fields = match value {
        Value::Object(fields) => fields,
        Value::Array(items) => {
            return items
                .into_iter()
                .map(|item| with_usual_case(item, place))
                .collect();
        }
        scalar => return Ok(scalar),
    };
    let mut renamed = Map::new();
    for (written, field) in fields {
        let among = |names: &'static str| {
            let mut names = names.split_whitespace();
            names.find(|name| name.eq_ignore_ascii_case(&written))
        };
        let (name, field) = match (among(FIELDS), among(MAPS)) {
            (Some(name), _) => (name, with_usual_case(field, place)?),
            (_, name) => (name.unwrap_or(&written), field),
        };
        if renamed.insert(name.to_owned(), field).is_some() {
            not_rendered!(
                "with {place} it has the field {name} in two spellings, and Argo CD may take either; write it as {name}"
            );
        }
    }
    Ok(renamed.into())
}
