//! The one document of a policy's file, which may be a saved ConfigMap manifest.

use crate::manifest::{DataLoss, FileError, Node, Source};

const CONFIG_MAP_KEY: &str = "policy.yaml";

/// The policy's own text and document, which `source` may hold in a ConfigMap.
pub fn with_document<T, E: From<FileError>>(
    source: &Source,
    read: impl FnOnce(&Source, &Node) -> Result<T, E>,
) -> Result<T, E> {
    let document = only_document(source)?;
    if document.text("kind") != Some("ConfigMap") {
        return read(source, &document);
    }
    let Some(text) = document
        .get("data")
        .and_then(|data| data.text(CONFIG_MAP_KEY))
    else {
        return Err(source
            .error_at(
                document.span.start(),
                format_args!("this ConfigMap has no {CONFIG_MAP_KEY} in its data"),
            )
            .into());
    };
    let inner = Source::decode(
        format!("{} ({CONFIG_MAP_KEY})", source.name()),
        text.as_bytes(),
    )?;
    read(&inner, &only_document(&inner)?)
}

/// `kubectl get` without a name prints a List, so one with a single item counts as that item.
fn only_document(source: &Source) -> Result<Node, FileError> {
    let mut documents = source.objects(DataLoss::Refuse)?.into_iter();
    match (documents.next(), documents.next()) {
        (Some(only), None) => Ok(only),
        (_, Some(second)) => Err(source.error_at(
            second.span.start(),
            "a policy file holds one document, and this is a second",
        )),
        (None, None) => Err(source.error_at(0, "the file is empty; a policy needs spec.channels")),
    }
}
