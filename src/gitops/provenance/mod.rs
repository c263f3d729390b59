//! The values that Helm computes for an application, and the layer that set each.
//!
//! Helm's merge is not reimplemented: it differs between versions, and no plain merge gets nulls and
//! subcharts right. Helm runs twice instead, once on the real layers and once with a unique tag in
//! place of every value. The tag that survives names the origin.

mod layers;
mod origins;
pub(super) mod parameters;
mod tags;

use serde::Serialize;
use serde_json::Value;

pub use layers::Layers;

use crate::gitops::model::{at, each_leaf};
use crate::gitops::render::{Release, Renderer};
use crate::gitops::stop::Stop;
use crate::schema::vocabulary;
use layers::{ValueRef, owned};
use tags::Tags;

vocabulary! {
    /// A way of setting values, from the weakest to the strongest.
    LayerKind {
        Chart = "chart",
        File = "file",
        Inline = "inline",
        Parameter = "parameter",
    }
}

/// Where a value was written. Nothing is known of one that Helm made up.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Origin {
    pub layer: Option<LayerKind>,
    pub file: Option<String>,
    pub line: Option<usize>,
    #[serde(skip)]
    pub column: Option<usize>,
    /// For an inline value or a parameter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub application: Option<String>,
}

/// What one layer says of a value.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    #[serde(flatten)]
    pub origin: Origin,
    pub value: Value,
}

/// A value with no fields of its own. A list counts as one, since Helm replaces lists whole.
#[derive(Clone, Debug, Serialize)]
pub struct Leaf {
    pub path: String,
    #[serde(skip)]
    pub keys: Vec<String>,
    pub value: Value,
    #[serde(flatten)]
    pub origin: Origin,
    pub verified: bool,
    pub overrides: Option<Setting>,
    /// Each layer that set it, up to the one that won.
    #[serde(skip)]
    pub history: Vec<Setting>,
    #[serde(skip)]
    place: Option<ValueRef>,
}

impl Layers<'_> {
    pub fn leaves(&self, renderer: &Renderer) -> Result<Vec<Leaf>, Stop> {
        let (tags, tagged_release) = Tags::plant(self);
        let (values, tagged) = rayon::join(
            || renderer.values(self.release),
            || renderer.values(&tagged_release),
        );
        // If the tags break the chart's loading, the values still stand and no origin is confirmed.
        let (values, tagged) = (values?, tagged.ok());
        let mut leaves = Vec::new();
        each_leaf(&values, &mut |keys, value| {
            let keys = owned(keys);
            let tagged_value = tagged.as_deref().and_then(|tagged| at(tagged, &keys));
            if let Some(place) = tagged_value.and_then(|tagged| tags.origin(tagged, value)) {
                leaves.push(self.leaf(keys, value, Some(place.clone()), true));
                return;
            }
            // A null, an empty mapping or a subchart's switch carries no tag. It is certain only if one layer has it.
            let mut places = self.places_of(&keys);
            places.retain(|place| tags::same(self.value(place), value));
            places.dedup_by_key(|place| self.origin(place));
            let is_certain = places.len() == 1 && tagged_value == Some(value);
            leaves.push(self.leaf(keys, value, places.pop(), is_certain));
        });
        Ok(leaves)
    }

    fn leaf(
        &self,
        keys: Vec<String>,
        value: &Value,
        place: Option<ValueRef>,
        verified: bool,
    ) -> Leaf {
        let history = place
            .as_ref()
            .map(|winner| self.history(&keys, winner))
            .unwrap_or_default();
        Leaf {
            path: keys.join("."),
            keys,
            value: value.clone(),
            origin: history
                .last()
                .map(|setting| setting.origin.clone())
                .unwrap_or_default(),
            verified,
            overrides: history.iter().rev().nth(1).cloned(),
            history,
            place,
        }
    }

    /// What each layer says of the value at `keys`, up to the one that won.
    fn history(&self, keys: &[String], winner: &ValueRef) -> Vec<Setting> {
        let mut places = self.places_of(keys);
        // A global or an imported value was written under another path, which has a history too.
        for path in self.paths(winner) {
            places.extend(self.places_of(&path));
        }
        places.retain(|place| place.precedence() < winner.precedence());
        places.sort();
        let mut history: Vec<Setting> = Vec::new();
        for place in places.iter().chain([winner]) {
            let setting = Setting {
                origin: self.origin(place),
                value: self.value(place).clone(),
            };
            // The chart's own values file may be named again among the value files, which makes it another layer.
            history.retain(|earlier| {
                let as_this_layer = Origin {
                    layer: setting.origin.layer,
                    ..earlier.origin.clone()
                };
                as_this_layer != setting.origin || earlier.value != setting.value
            });
            history.push(setting);
        }
        history
    }

    /// The release with another value where `leaf` was set.
    pub fn release_with(&self, leaf: &Leaf, value: &Value) -> Release {
        self.rewrite(|place, _| (Some(place) == leaf.place.as_ref()).then(|| value.clone()))
    }
}
