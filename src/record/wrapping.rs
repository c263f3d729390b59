//! Finds riskgate's line in what a container runtime and a log collector have made of it.
//!
//! One rule holds at every layer: the line is the JSON object that ends the text, or is inside that object.

use std::collections::{BTreeMap, HashMap};

use serde_json::value::RawValue;

use super::line::{Entry, Line, MAX_LINE_BYTES, NotALine};

const MAX_LAYERS: usize = 4;
/// How many places in a prefix are tried for the start of the object.
const MAX_STARTS: usize = 4;

pub struct Found {
    pub line: Line,
    /// As the server wrote it, unless a collector wrote the JSON again.
    pub text: String,
}

/// Reads the lines of one file, in order.
#[derive(Default)]
pub struct LineFinder {
    /// For each of CRI's streams, the parts of a line that has not ended yet.
    unfinished: HashMap<String, String>,
}

impl LineFinder {
    /// `text` has no line end. `Ok(None)` for one that is blank, or that a later one completes.
    pub fn find(&mut self, text: &str) -> Result<Option<Found>, NotALine> {
        self.find_within(text, MAX_LAYERS)
    }

    /// Whether the file ended in the middle of a line.
    pub fn has_an_unfinished_line(&self) -> bool {
        !self.unfinished.is_empty()
    }

    fn find_within(&mut self, text: &str, layers: usize) -> Result<Option<Found>, NotALine> {
        let Some((stream, is_partial, part)) = cri_part(text) else {
            return self.find_at_the_end(text, layers);
        };
        let whole = self.unfinished.remove(stream).unwrap_or_default() + part;
        if is_partial && whole.len() <= MAX_LINE_BYTES {
            self.unfinished.insert(stream.to_owned(), whole);
            return Ok(None);
        }
        self.find_at_the_end(&whole, layers)
    }

    fn find_at_the_end(&mut self, text: &str, layers: usize) -> Result<Option<Found>, NotALine> {
        let text = text.trim_end();
        if text.is_empty() {
            return Ok(None);
        }
        let starts = text.match_indices('{').map(|(start, _)| start);
        for json in starts.take(MAX_STARTS).map(|start| &text[start..]) {
            let own = Line::parse(json).map(|line| Found {
                line,
                text: json.to_owned(),
            });
            // Most lines end here.
            if json.starts_with(r#"{"timestamp":"#)
                && (own.as_ref()).is_ok_and(|found| !matches!(found.line.entry, Entry::Other))
            {
                return own.map(Some);
            }
            match serde_json::from_str(json) {
                Ok(fields) => return self.find_among(&fields, own, layers),
                Err(error) if error.is_eof() && is_the_start_of_ours(text, json) => {
                    return Err(NotALine::Damaged);
                }
                Err(_) => {}
            }
        }
        let has_lost_its_start = !text.contains(r#"{""#) && text.contains(r#"":"#);
        if (has_lost_its_start && text.ends_with('}')) || mentions_the_record(text) {
            Err(NotALine::Damaged)
        } else {
            Err(NotALine::AnotherPrograms)
        }
    }

    /// `own` is what the object with these `fields` is by itself. That counts if nothing inside it does.
    fn find_among(
        &mut self,
        fields: &BTreeMap<String, &RawValue>,
        own: Result<Found, NotALine>,
        layers: usize,
    ) -> Result<Option<Found>, NotALine> {
        // The server's own lines quote users in other fields than these, and a user's text is never a line.
        let may_be_ours = fields.contains_key("level") && own.is_ok();
        let candidates = fields
            .iter()
            .filter(|(key, _)| layers > 0 && (!may_be_ours || *key == "log" || *key == "message"));
        for (key, value) in candidates {
            let inner =
                serde_json::from_str(value.get()).unwrap_or_else(|_| value.get().to_owned());
            if key == "log" || inner.contains("timestamp") || cri_part(&inner).is_some() {
                match self.find_within(inner.trim_end_matches(['\r', '\n']), layers - 1) {
                    Err(NotALine::AnotherPrograms) => {}
                    found => return found,
                }
            }
        }
        match own? {
            found if matches!(found.line.entry, Entry::Other) && !is_the_servers(&found) => {
                Err(NotALine::AnotherPrograms)
            }
            found => Ok(Some(found)),
        }
    }
}

/// Whether a line that says nothing of any site is an entry, or begins as the server's lines do.
fn is_the_servers(Found { line, text }: &Found) -> bool {
    let start = format!(r#"{{"timestamp":"{:.6}","level":""#, line.timestamp);
    let after_the_level = text
        .strip_prefix(&start)
        .and_then(|rest| rest.split_once(','));
    line.link().is_some()
        || after_the_level.is_some_and(|(_, rest)| rest.starts_with(r#""message""#))
}

/// Whether `json`, which ends `text` and is cut off, may have been one of the server's lines or an envelope.
fn is_the_start_of_ours(text: &str, json: &str) -> bool {
    const START: &str = r#"{"timestamp""#;
    let is_an_object = json.starts_with(r#"{""#);
    is_an_object
        && (json == text || START.starts_with(json) || json.replace('\\', "").contains(START))
}

fn mentions_the_record(text: &str) -> bool {
    let unescaped = text.replace('\\', "");
    [
        r#""message":"period""#,
        r#""message":"decision""#,
        r#""prev":""#,
    ]
    .iter()
    .any(|mark| unescaped.contains(mark))
}

/// The stream, whether more follows, and the content of `TIME STREAM P|F CONTENT`.
fn cri_part(text: &str) -> Option<(&str, bool, &str)> {
    if !text.starts_with(|first: char| first.is_ascii_digit()) {
        return None;
    }
    let mut words = text.splitn(4, ' ').skip(1);
    match (words.next()?, words.next()?) {
        (stream @ ("stdout" | "stderr"), tag @ ("P" | "F")) => {
            Some((stream, tag == "P", words.next().unwrap_or_default()))
        }
        _ => None,
    }
}
