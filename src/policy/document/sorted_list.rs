//! The lists of a release. A wave may have thousands of sites, which every request is looked up in.

use std::ops::Deref;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct SortedList(Vec<String>);

impl SortedList {
    pub fn has(&self, value: &str) -> bool {
        self.0
            .binary_search_by(|item| item.as_str().cmp(value))
            .is_ok()
    }
}

impl From<Vec<String>> for SortedList {
    fn from(mut items: Vec<String>) -> Self {
        items.sort_unstable();
        Self(items)
    }
}

impl Deref for SortedList {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}
