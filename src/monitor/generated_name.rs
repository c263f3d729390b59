//! A ConfigMap that is named after a hash of its content, so that each change to it makes a new object.

/// What comes before the hash, if `name` ends in one: kustomize's ten characters, or six or more digits of hex.
pub fn stem_of_generated(name: &str) -> Option<&str> {
    let (stem, suffix) = name.rsplit_once('-')?;
    let is_kustomizes =
        suffix.len() == 10 && suffix.chars().all(|c| "2456789bcdfghkmt".contains(c));
    let is_hex = suffix.len() >= 6 && suffix.chars().all(|c| c.is_ascii_hexdigit());
    // Without a digit, it is a word such as "facade".
    (is_kustomizes || (is_hex && suffix.contains(|c: char| c.is_ascii_digit()))).then_some(stem)
}

/// Whether two names are the same, but perhaps for their hashes.
pub(super) fn have_one_stem(first: &str, second: &str) -> bool {
    let stem = |name| stem_of_generated(name).unwrap_or(name);
    first == second || stem(first) == stem(second)
}
