//! Which names say that their value is a secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::DISTINCTIVE;
use crate::gitops::model::Fields;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Matched against a key in lower case, without its punctuation.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "pass(word|wd|phrase)|secret|token|credential|connectionstring|(api|access|private|signing|encryption|license|master|ssh|jwt|hmac|auth)key|(pass|pwd|dsn)$",
    )
});
/// Says where a secret is or how it is handled, not what it is.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        "^existing|(names?|refs?|path|file|url|uri|arn|type|store|class|policy|ttl|expiry|interval|seconds|length|enabled|(pull|external)secrets?|(by|com|proxy)pass)$",
    )
});
/// The fields of a volume or a reference that is under a secret-like key.
const PLUMBING: [&str; 7] = [
    "name",
    "secretName",
    "namespace",
    "path",
    "items",
    "defaultMode",
    "expirationSeconds",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Secrecy {
    /// Nothing says that it is a secret.
    Open,
    /// Somewhere under a secret-like key.
    Beneath,
    /// Right under a secret-like key.
    Named,
    /// In a Secret, or on its way to one.
    Sealed,
}

impl Secrecy {
    /// The secrecy of the field `key` of `parent`.
    pub fn enter(self, key: &str, parent: &Value) -> Self {
        let in_secret = parent["kind"] == "Secret" && matches!(key, "data" | "stringData");
        // An environment variable or a Helm parameter has its name beside its value.
        let name = match parent["name"].text() {
            Some(name) if key == "value" => name,
            _ => key,
        };
        match self {
            _ if in_secret || self == Self::Sealed => Self::Sealed,
            _ if names_a_key(key, parent) => Self::Open,
            _ if is_secret_like(name) => Self::Named,
            _ if key == "args" && ends_with_a_secret_like_flag(&parent["command"]) => Self::Named,
            Self::Named | Self::Beneath if !PLUMBING.contains(&key) => Self::Beneath,
            _ => Self::Open,
        }
    }

    /// The secrecy of each of `items`. In a command's arguments, a secret follows a flag such as `--password`.
    pub fn of_items(self, items: &[Value]) -> impl Iterator<Item = (&Value, Self)> {
        let previous = [None].into_iter().chain(items.iter().map(Value::as_str));
        items.iter().zip(previous).map(move |(item, previous)| {
            let is_a_flag = item.as_str().is_some_and(|text| text.starts_with("--"));
            if self != Self::Sealed && !is_a_flag && previous.is_some_and(is_secret_like_flag) {
                (item, Self::Named)
            } else {
                (item, self)
            }
        })
    }

    /// That a secret is unset or switched off is worth seeing, and gives nothing away.
    pub fn hides(self, scalar: &Value) -> bool {
        self != Self::Open
            && !scalar.as_text().is_empty()
            && (self == Self::Sealed || !scalar.is_boolean())
    }
}

/// Whether a field such as `secretKey` says which key of a Secret is meant, as it does beside a reference to one.
fn names_a_key(key: &str, parent: &Value) -> bool {
    if !key.ends_with("Key") {
        return false;
    }
    let is_a_name = |value: &str| {
        value
            .chars()
            .all(|c| c.is_ascii_alphabetic() || "-_.".contains(c))
    };
    let names_a_secret = parent["existingSecret"].is_set() || parent["secretName"].is_set();
    parent["remoteRef"].is_set() || (names_a_secret && parent[key].as_str().is_some_and(is_a_name))
}

fn is_secret_like(key: &str) -> bool {
    let letters: String = key
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|c| c.to_ascii_lowercase())
        .collect();
    SECRET.is_match(&letters) && !REFERENCE.is_match(&letters)
}

fn is_secret_like_flag(text: &str) -> bool {
    text.starts_with('-') && !text.contains(['=', ' ']) && is_secret_like(text)
}

/// A container's `args` go on where its `command` ends.
fn ends_with_a_secret_like_flag(command: &Value) -> bool {
    let last = command.as_array().and_then(|items| items.last()?.as_str());
    last.is_some_and(is_secret_like_flag)
}

/// The secrets in embedded text.
pub(super) fn in_text(text: &str) -> Vec<Range<usize>> {
    [
        assignments(text),
        after_flags(text),
        in_urls(text),
        by_shape(text),
    ]
    .concat()
}

/// After a secret-like key and `:` or `=`.
fn assignments(text: &str) -> Vec<Range<usize>> {
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"([A-Za-z][A-Za-z0-9_.-]*)["']?(:[ \t]+|":|[ \t]*=[ \t]*)"#));
    static VALUE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"^(?:"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'|([^\s"'|>{\[][^\r\n]*))"#));
    let keys = KEY
        .captures_iter(text)
        .filter(|found| is_secret_like(&found[1]))
        .map(|found| found.get_match().end());
    let values = keys.filter_map(|start| {
        let value = VALUE
            .captures(&text[start..])?
            .iter()
            .skip(1)
            .flatten()
            .next()?;
        (!["true", "false", "null"].contains(&value.as_str()))
            .then(|| start + value.start()..start + value.end())
    });
    values.collect()
}

/// After a secret-like flag, as in a shell's command line or the text of a JSON array.
fn after_flags(text: &str) -> Vec<Range<usize>> {
    static ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#"(?:^|[\s"'])(--?[A-Za-z][A-Za-z0-9_.-]*)(?:["'],|["']?(?:[ \t]|\\\n))(?:[ \t]|\\\n)*(?:"(-?[^"\n-][^"\n]*)"|'(-?[^'\n-][^'\n]*)'|([^\s"'\\-]\S*))"#,
        )
    });
    let arguments = ARGUMENT.captures_iter(text);
    arguments
        .filter(|found| is_secret_like(&found[1]))
        .filter_map(|found| Some(found.iter().skip(2).flatten().next()?.range()))
        .collect()
}

/// A URL's password, and a user name that may be a token.
fn in_urls(text: &str) -> Vec<Range<usize>> {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| regex(r"://([^\s/:@]*)(?::([^\s/]*))?@"));
    let mut ranges = Vec::new();
    for found in LOGIN.captures_iter(text) {
        let password = found.get(2).filter(|password| !password.is_empty());
        // Alone, a user name is the whole login. Only a short one, such as `git`, is taken for a name.
        let shortest_token = if password.is_some() {
            2 * DISTINCTIVE
        } else {
            DISTINCTIVE
        };
        let token = found.get(1).filter(|user| user.len() >= shortest_token);
        ranges.extend(token.into_iter().chain(password).map(|part| part.range()));
    }
    ranges
}

/// A PEM key, the credentials of an HTTP header, and the password of curl's login.
fn by_shape(text: &str) -> Vec<Range<usize>> {
    static PEM: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?s)-BEGIN [A-Z ]*PRIVATE KEY-----\s*(.+?)\s*-----END"));
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#"(?i)(?:\bbearer|^basic|authorization["']?[:=][ \t]*["']?[a-z]+)[ \t]+([a-z0-9._~+/=-]{8,})"#,
        )
    });
    static CURL: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"(?s)\bcurl\b.*?\s(?:-u|--user)[ =]?["']?[^\s:]+:([^\s"']+)"#));
    [&PEM, &HEADER, &CURL]
        .into_iter()
        .flat_map(|shape| shape.captures_iter(text))
        .filter_map(|found| Some(found.get(1)?.range()))
        .collect()
}
