//! Template functions on strings.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use gotmpl::Value;
use regex::{NoExpand, Regex};
use sha2::{Digest, Sha256};

use super::arguments::{Function, exactly, integer, size, string, strings, text, texts};
use crate::gitops::template::go;
use crate::pattern::Pattern;

/// A verb with a width or a precision of four digits, or with one from an argument.
static WIDE_VERB: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"%[^a-zA-Z%]*(\*|[0-9]{4})").expect("the pattern is valid"));

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("lower", |args| {
        texts(args).map(|[text]| string(text.to_lowercase()))
    }),
    ("upper", |args| {
        texts(args).map(|[text]| string(text.to_uppercase()))
    }),
    ("title", |args| {
        texts(args).map(|[text]| string(title(text)))
    }),
    ("trim", |args| texts(args).map(|[text]| string(text.trim()))),
    ("trimAll", |args| {
        texts(args).map(|[cut, text]| string(text.trim_matches(|c| cut.contains(c))))
    }),
    ("trimPrefix", |args| {
        texts(args).map(|[prefix, text]| string(text.strip_prefix(prefix).unwrap_or(text)))
    }),
    ("trimSuffix", |args| {
        texts(args).map(|[suffix, text]| string(text.strip_suffix(suffix).unwrap_or(text)))
    }),
    ("nospace", |args| {
        texts(args).map(|[text]| string(text.replace(char::is_whitespace, "")))
    }),
    ("replace", |args| {
        texts(args).map(|[old, new, text]| string(text.replace(old, new)))
    }),
    ("contains", |args| {
        texts(args).map(|[part, text]| Value::Bool(text.contains(part)))
    }),
    ("hasPrefix", |args| {
        texts(args).map(|[prefix, text]| Value::Bool(text.starts_with(prefix)))
    }),
    ("hasSuffix", |args| {
        texts(args).map(|[suffix, text]| Value::Bool(text.ends_with(suffix)))
    }),
    ("splitList", |args| Some(strings(split(args)?))),
    ("split", |args| {
        let parts = split(args)?.into_iter().enumerate();
        Some(go::map(
            parts.map(|(index, part)| (format!("_{index}"), string(part))),
        ))
    }),
    ("base", |args| texts(args).map(|[path]| string(base(path)))),
    ("dir", dir),
    ("ext", |args| {
        let [path] = texts(args)?;
        let name = path.rsplit('/').next()?;
        Some(string(name.rfind('.').map_or("", |dot| &name[dot..])))
    }),
    ("normalize", |args| {
        texts(args).map(|[text]| string(normalize(text)))
    }),
    ("slugify", slugify),
    ("trunc", truncate),
    ("substr", substring),
    ("repeat", |args| {
        let [times, part] = exactly(args)?;
        Some(string(text(part)?.repeat(size(times)?)))
    }),
    ("indent", |args| indent(args).map(string)),
    ("nindent", |args| {
        Some(string(format!("\n{}", indent(args)?)))
    }),
    ("b64enc", |args| {
        texts(args).map(|[text]| string(BASE64_STANDARD.encode(text)))
    }),
    ("b64dec", |args| {
        let [encoded] = texts(args)?;
        String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?)
            .ok()
            .map(string)
    }),
    ("sha256sum", |args| {
        texts(args).map(|[text]| string(format!("{:x}", Sha256::digest(text))))
    }),
    ("regexMatch", |args| {
        let [pattern, text] = texts(args)?;
        Some(Value::Bool(regex(pattern, text)?.is_match(text)))
    }),
    ("regexFind", |args| {
        let [pattern, text] = texts(args)?;
        Some(string(
            regex(pattern, text)?
                .find(text)
                .map_or("", |found| found.as_str()),
        ))
    }),
    ("regexReplaceAll", |args| {
        let [pattern, text, replacement] = texts(args)?;
        Some(string(regex(pattern, text)?.replace_all(text, replacement)))
    }),
    ("regexReplaceAllLiteral", |args| {
        let [pattern, text, replacement] = texts(args)?;
        Some(string(
            regex(pattern, text)?.replace_all(text, NoExpand(replacement)),
        ))
    }),
    ("toString", |args| {
        exactly(args).map(|[value]| string(go::print(value)))
    }),
    ("cat", |args| each_printed(args, Some)),
    ("squote", |args| {
        each_printed(args, |text| Some(format!("'{text}'")))
    }),
    ("quote", |args| each_printed(args, quote)),
    ("print", print),
    ("printf", printf),
];

/// A name that Kubernetes accepts.
pub fn normalize(text: &str) -> String {
    let lower_case = text.to_lowercase();
    let allowed = |c: char| {
        if c.is_ascii_alphanumeric() || c == '.' {
            c
        } else {
            '-'
        }
    };
    let name: String = lower_case.chars().map(allowed).take(253).collect();
    name.trim_matches(['-', '.']).to_owned()
}

/// Only for a name that needs no shortening.
fn slugify(args: &[Value]) -> Option<Value> {
    let (name, options) = args.split_last()?;
    let limit = options.first().map_or(Some(50), size)?;
    let normalized = normalize(text(name)?);
    let words: Vec<_> = normalized
        .split(['-', '.'])
        .filter(|word| !word.is_empty())
        .collect();
    let slug = words.join("-");
    (slug.len() < limit).then(|| string(slug))
}

fn title(text: &str) -> String {
    let mut titled = String::new();
    let mut starts_a_word = true;
    for c in text.chars() {
        if starts_a_word {
            titled.extend(c.to_uppercase());
        } else {
            titled.push(c);
        }
        starts_a_word =
            c.is_whitespace() || (c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_');
    }
    titled
}

fn split(args: &[Value]) -> Option<Vec<&str>> {
    let [separator, text] = texts(args)?;
    (!separator.is_empty()).then(|| text.split(separator).collect())
}

fn base(path: &str) -> &str {
    match path.split('/').rfind(|part| !part.is_empty()) {
        Some(name) => name,
        None if path.is_empty() => ".",
        None => "/",
    }
}

/// Only for a path that needs no cleaning.
fn dir(args: &[Value]) -> Option<Value> {
    let [path] = texts(args)?;
    let Some((folder, _)) = path.rsplit_once('/') else {
        return Some(string("."));
    };
    let is_clean = folder
        .split('/')
        .all(|part| !matches!(part, "" | "." | ".."));
    is_clean.then(|| string(folder))
}

/// A negative length keeps the end.
fn truncate(args: &[Value]) -> Option<Value> {
    let [length, whole] = exactly(args)?;
    let (length, whole) = (integer(length)?, text(whole)?);
    let kept = usize::try_from(length.unsigned_abs())
        .ok()?
        .min(whole.len());
    let range = if length < 0 {
        whole.len() - kept..whole.len()
    } else {
        0..kept
    };
    whole.get(range).map(string)
}

fn substring(args: &[Value]) -> Option<Value> {
    let [start, end, whole] = exactly(args)?;
    let whole = text(whole)?;
    let end = usize::try_from(integer(end)?).map_or(whole.len(), |end| end.min(whole.len()));
    whole.get(size(start)?..end).map(string)
}

fn indent(args: &[Value]) -> Option<String> {
    let [width, lines] = exactly(args)?;
    let pad = " ".repeat(size(width)?);
    Some(format!(
        "{pad}{}",
        text(lines)?.replace('\n', &format!("\n{pad}"))
    ))
}

/// One that is right for this `text` alone.
fn regex(pattern: &str, text: &str) -> Option<Regex> {
    let narrowed = Pattern::of_go(pattern).ok()?.for_the_characters_of(text);
    Regex::new(&narrowed.to_string()).ok()
}

/// Prints each argument but nil, passes it through `wrap`, and joins the results with spaces.
fn each_printed(args: &[Value], wrap: fn(String) -> Option<String>) -> Option<Value> {
    let printed = args
        .iter()
        .filter(|value| !matches!(value, Value::Nil))
        .map(go::print);
    let wrapped: Option<Vec<_>> = printed.map(wrap).collect();
    Some(string(wrapped?.join(" ")))
}

/// Go and JSON quote alike, but for control characters other than these.
fn quote(text: String) -> Option<String> {
    let is_common = |c: char| !c.is_control() || matches!(c, '\n' | '\r' | '\t');
    text.chars()
        .all(is_common)
        .then(|| serde_json::Value::from(text).to_string())
}

/// `fmt.Sprint` puts a space between two operands if neither is a string.
fn print(args: &[Value]) -> Option<Value> {
    let mut printed = String::new();
    for (index, value) in args.iter().enumerate() {
        if index > 0 && text(value).is_none() && text(&args[index - 1]).is_none() {
            printed.push(' ');
        }
        printed += &go::print(value);
    }
    Some(string(printed))
}

/// The template crate's own `printf`, except where its `%v` would print a float as Rust does.
fn printf(args: &[Value]) -> Option<Value> {
    let mut args = args.to_vec();
    let format = text(args.first()?)?.replace("%%", "");
    if WIDE_VERB.is_match(&format) {
        return None;
    }
    for (verb, operand) in format.split('%').skip(1).zip(&mut args[1..]) {
        let printed = go::print(operand);
        let letter = verb.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
        if printed == operand.to_string() || letter.starts_with(['e', 'f', 'g']) {
            continue;
        }
        if !verb.starts_with('v') {
            return None;
        }
        *operand = string(printed);
    }
    let operands: String = (0..args.len())
        .map(|index| format!(" (index . {index})"))
        .collect();
    gotmpl::execute(
        &format!("{{{{ printf{operands} }}}}"),
        &Value::List(args.into()),
    )
    .ok()
    .map(string)
}
