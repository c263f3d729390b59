//! Lists to their items. To kubectl, anything with `items` is a list.

use super::node::{Content, Member, Node};
use super::{DataLoss, Fault};

pub(super) fn flatten(documents: Vec<Node>, loss: DataLoss) -> Result<Vec<Node>, Fault> {
    let mut objects = Vec::with_capacity(documents.len());
    for document in documents {
        let (Some(kind), Some(items)) = (document.text("kind"), document.get("items")) else {
            objects.push(document);
            continue;
        };
        let item_kind = kind.strip_suffix("List");
        if item_kind.is_none() && loss == DataLoss::Refuse {
            let message = "with a top-level `items`, kubectl would take this for a list and silently drop the object itself";
            return Err(Fault::at(items.span.start(), message));
        }
        if items.items().is_none() && !items.is_null() {
            return Err(Fault::at(items.span.start(), "`items` must be a list"));
        }
        for item in items.items().unwrap_or_default() {
            if item.get("items").and_then(Node::items).is_some() {
                return Err(Fault::at(
                    item.span.start(),
                    "kubectl does not accept a list inside a list",
                ));
            }
            objects.push(inherit_type(
                item,
                document.text("apiVersion"),
                item_kind.unwrap_or(kind),
            ));
        }
    }
    Ok(objects)
}

/// The items of a typed list, such as a `RiskMonitorList`, may leave out their type.
fn inherit_type(item: &Node, api_version: Option<&str>, kind: &str) -> Node {
    let untyped =
        item.get("kind").is_none() && item.get("apiVersion").is_none() && !kind.is_empty();
    let (true, Some(entries), Some(api_version)) = (untyped, item.entries(), api_version) else {
        return item.clone();
    };
    let inherited = [("apiVersion", api_version), ("kind", kind)].map(|(key, text)| Member {
        key: key.into(),
        key_span: item.span,
        value: Node {
            span: item.span,
            content: Content::String(text.into()),
        },
    });
    let mut entries: Vec<_> = entries.iter().cloned().chain(inherited).collect();
    entries.sort_by(|a, b| a.key.cmp(&b.key));
    Node {
        span: item.span,
        content: Content::Map(entries.into()),
    }
}
