//! A value as a runtime states it.

use std::sync::Arc;

use crate::text::clip;

/// Longer than any value that a spec can hold, so that a clipped value is still a drift.
const MAX_STATED_CHARS: usize = 512;

/// The trimmed value. A blank one states nothing.
pub(super) fn stated(value: &str) -> Option<Arc<str>> {
    let value = value.trim();
    (!value.is_empty()).then(|| clip(value, MAX_STATED_CHARS).into())
}
