//! When a leader last found every status current. From it the next leader knows how long nobody
//! looked, with no write to any monitor while nothing changes.

use std::collections::BTreeMap;

use jiff::Timestamp;

const TIME: &str = "samd.tirosh.ai/last-look";
const NAMESPACES: &str = "samd.tirosh.ai/last-look-namespaces";

#[derive(Clone, Debug)]
pub struct LastLook {
    pub time: Timestamp,
    /// Those that the leader watched. Empty means all.
    pub namespaces: Vec<String>,
}

impl LastLook {
    pub fn from_annotations(annotations: &BTreeMap<String, String>) -> Option<Self> {
        let namespaces = annotations.get(NAMESPACES)?;
        Some(Self {
            time: annotations.get(TIME)?.parse().ok()?,
            namespaces: namespaces
                .split_terminator(',')
                .map(str::to_owned)
                .collect(),
        })
    }

    pub fn to_annotations(&self) -> BTreeMap<&'static str, String> {
        BTreeMap::from([
            (TIME, self.time.to_string()),
            (NAMESPACES, self.namespaces.join(",")),
        ])
    }

    pub fn covers(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|watched| watched == namespace)
    }
}
