//! What Helm's `--set` makes of a name and a value. Helm has the last word: this only says what to expect.

use serde_json::Value;

use crate::gitops::render::split_escaped;

/// What `--set` makes of a value.
pub fn typed(text: &str, is_string: bool) -> Value {
    let scalar = |text: String| {
        if is_string {
            text.into()
        } else {
            typed_scalar(text)
        }
    };
    match text
        .strip_prefix('{')
        .and_then(|text| text.strip_suffix('}'))
    {
        Some(list) => split_escaped(list, ',').into_iter().map(scalar).collect(),
        None => scalar(split_escaped(text, ',').join(",")),
    }
}

fn typed_scalar(text: String) -> Value {
    let has_a_leading_zero = text.starts_with('0') && text != "0";
    match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Value::Null,
        (_, Ok(number)) if !has_a_leading_zero => number.into(),
        _ => text.into(),
    }
}

/// What `--set` makes of a name such as `a.b[1].c`. The limits keep a hostile name from exhausting memory.
pub fn nest(name: &str, mut value: Value) -> Value {
    const MAX_KEYS: usize = 100;
    const MAX_INDEXES: usize = 4;
    // For all the indexes together.
    let mut padding_left = 65_536;
    // It is built from the inside out.
    for part in split_escaped(name, '.').iter().take(MAX_KEYS).rev() {
        let (key, indexes) = part.split_once('[').unwrap_or((part, ""));
        for index in indexes.rsplit('[').take(MAX_INDEXES) {
            if let Ok(index) = index.trim_end_matches(']').parse::<usize>() {
                let mut items = vec![Value::Null; index.min(padding_left)];
                padding_left -= items.len();
                items.push(value);
                value = items.into();
            }
        }
        value = Value::from_iter([(key, value)]);
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_of_many_large_indexes_is_padded_only_once() {
        let nested = nest(&["a[65536][65536]"; 3].join("."), true.into());
        assert_eq!(nested.to_string().matches("null").count(), 65_536);
    }
}
