//! The glob dialects of Argo CD and Flux. They look alike, and disagree on `*`, `**`, braces and classes.

use std::iter::Peekable;
use std::str::Chars;

use regex::Regex;

use crate::git::{Snapshot, join, parent};
use crate::gitops::stop::{Result, fail, not_rendered};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// gobwas/glob, for a directory's `include` and `exclude`. `*` crosses `/`, and `{a,b}` is a choice.
    Gobwas,
    /// Go's `path.Match`, for the git directory generator. `*` stops at `/`, and braces are plain.
    GoPath,
    /// A git pathspec, for the git file generator. `*` crosses `/`, and braces are plain.
    Pathspec,
    /// One segment of a doublestar pattern, for `valueFiles`. `*` stops at `/`, and `{a,b}` is a choice.
    Doublestar,
}

impl Dialect {
    fn crosses_slashes(self) -> bool {
        matches!(self, Self::Gobwas | Self::Pathspec)
    }

    fn has_choices(self) -> bool {
        matches!(self, Self::Gobwas | Self::Doublestar)
    }

    fn negates_a_class(self, first: char) -> bool {
        match self {
            Self::Gobwas => first == '!',
            Self::GoPath => first == '^',
            Self::Pathspec | Self::Doublestar => first == '!' || first == '^',
        }
    }
}

/// A pattern that is not valid matches nothing, as in Argo CD.
pub struct Glob(Option<Regex>);

impl Glob {
    pub fn new(pattern: &str, dialect: Dialect) -> Self {
        Self(translate(pattern, dialect).and_then(|regex| Regex::new(&regex).ok()))
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }
}

fn translate(pattern: &str, dialect: Dialect) -> Option<String> {
    let any = if dialect.crosses_slashes() {
        "."
    } else {
        "[^/]"
    };
    let mut regex = String::from("(?s)^(?:");
    let mut open_braces = 0;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '*' => regex += &format!("{any}*"),
            '?' => regex += any,
            '[' => regex += &class(&mut chars, dialect)?,
            '\\' => regex += &literal(chars.next()?),
            '{' if dialect.has_choices() => {
                open_braces += 1;
                regex += "(?:";
            }
            ',' if open_braces > 0 => regex += "|",
            '}' if open_braces > 0 => {
                open_braces -= 1;
                regex += ")";
            }
            _ => regex += &literal(c),
        }
    }
    if dialect == Dialect::Gobwas {
        // It takes the end of the pattern for the end of any open choice.
        regex += &")".repeat(open_braces);
    }
    Some(regex + ")$")
}

/// What follows a `[`, up to and with its `]`.
fn class(chars: &mut Peekable<Chars<'_>>, dialect: Dialect) -> Option<String> {
    let is_negated = chars
        .next_if(|&first| dialect.negates_a_class(first))
        .is_some();
    let mut members = Vec::new();
    loop {
        let low = match chars.next()? {
            ']' if !members.is_empty() => break,
            ']' if dialect != Dialect::Pathspec => return None,
            '-' if dialect == Dialect::GoPath => return None,
            '\\' => chars.next()?,
            c => c,
        };
        // gobwas/glob has either one range or a list of characters, in which `-` is plain.
        let may_be_a_range = dialect != Dialect::Gobwas || members.is_empty();
        let mut ahead = chars.clone();
        if may_be_a_range && ahead.next() == Some('-') && ahead.peek() != Some(&']') {
            let high = chars.nth(1)?;
            members.push(format!("{}-{}", literal(low), literal(high)));
            if dialect == Dialect::Gobwas && chars.peek() != Some(&']') {
                return None;
            }
        } else {
            members.push(literal(low));
        }
    }
    Some(format!(
        "[{}{}]",
        if is_negated { "^" } else { "" },
        members.concat()
    ))
}

fn literal(c: char) -> String {
    regex::escape(c.encode_utf8(&mut [0; 4]))
}

/// The paths that `git ls-files -- PATHSPEC` lists.
pub fn list_files<'a>(snapshot: &'a Snapshot, pathspec: &str) -> Result<Vec<&'a str>> {
    if pathspec.starts_with(':') || pathspec.contains("[:") {
        not_rendered!(
            "the path {pathspec} uses a form of git pathspec that riskgate does not have"
        );
    }
    if pathspec.is_empty() || pathspec.starts_with('/') {
        fail!("git does not accept the path \"{pathspec}\"");
    }
    let pattern = join("", pathspec)?;
    let must_be_a_folder = pathspec.ends_with('/');
    let (glob, as_folder) = (
        Glob::new(&pattern, Dialect::Pathspec),
        format!("{pattern}/"),
    );
    let is_listed = |path: &&str| {
        let matches_whole = *path == pattern || glob.matches(path);
        pattern.is_empty() || path.starts_with(&as_folder) || (matches_whole && !must_be_a_folder)
    };
    Ok(snapshot.paths_under("").filter(is_listed).collect())
}

/// The files and folders that a doublestar pattern matches, in its order: under `**`, a folder comes before those in it.
pub fn expand(snapshot: &Snapshot, pattern: &str) -> Result<Vec<String>> {
    let segments: Vec<_> = pattern.split('/').collect();
    let mut matches = vec![String::new()];
    for (index, &segment) in segments.iter().enumerate() {
        if segment.matches('{').count() != segment.matches('}').count() {
            not_rendered!(
                "the glob {pattern} has a / between braces, whose order riskgate cannot tell"
            );
        }
        let glob = Glob::new(segment, Dialect::Doublestar);
        if glob.0.is_none() {
            fail!("the glob {pattern} is not valid");
        }
        let is_last = index + 1 == segments.len();
        let mut next = Vec::new();
        for folder in matches.iter().filter(|path| snapshot.is_folder(path)) {
            if segment == "**" {
                if is_last {
                    fail!("the glob {pattern} also matches the folder {folder}");
                }
                next.extend(folder_and_subfolders(snapshot, folder)?);
                continue;
            }
            for name in snapshot.names_in(folder)? {
                if glob.matches(name) {
                    next.push(join(folder, name)?);
                }
            }
        }
        matches = next;
    }
    // With braces, doublestar merges the matches of each choice in a way that upsets the order of folders.
    if pattern.contains('{')
        && matches
            .windows(2)
            .any(|pair| parent(&pair[0]) != parent(&pair[1]))
    {
        not_rendered!(
            "the glob {pattern} has braces and matches in several folders, so its order is in doubt; give a glob for each choice"
        );
    }
    Ok(matches)
}

fn folder_and_subfolders(snapshot: &Snapshot, top: &str) -> Result<Vec<String>> {
    let files = snapshot.files_under(top)?;
    let mut folders = vec![top];
    for path in &files {
        let ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .filter(|&end| end > top.len());
        folders.extend(ends.map(|end| &path[..end]));
    }
    folders.sort_by(|first, second| first.split('/').cmp(second.split('/')));
    folders.dedup();
    Ok(folders.into_iter().map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use super::Dialect::*;
    use super::*;

    #[test]
    fn the_dialects_disagree_where_their_libraries_do() {
        let table: [(&str, &str, &[Dialect]); 8] = [
            ("*.yaml", "a/b.yaml", &[Gobwas, Pathspec]),
            ("**/b.yaml", "b.yaml", &[]),
            ("{a,b}.yaml", "a.yaml", &[Gobwas, Doublestar]),
            ("{a,b}.yaml", "{a,b}.yaml", &[GoPath, Pathspec]),
            ("[!a]", "b", &[Gobwas, Pathspec, Doublestar]),
            ("[^a]", "b", &[GoPath, Pathspec, Doublestar]),
            ("[a-cx-z]", "y", &[GoPath, Pathspec, Doublestar]),
            ("[broken", "[broken", &[]),
        ];
        for (pattern, text, expected) in table {
            let mut matching = vec![Gobwas, GoPath, Pathspec, Doublestar];
            matching.retain(|&dialect| Glob::new(pattern, dialect).matches(text));
            assert_eq!(matching, expected, "{pattern} on {text}");
        }
    }
}
