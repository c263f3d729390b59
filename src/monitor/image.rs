//! The parts of an image reference, as written.

use std::sync::Arc;

use super::stated::stated;

/// What a running image is known by.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image {
    repository: Arc<str>,
    tag: Option<Arc<str>>,
    digest: Option<Arc<str>>,
}

impl Image {
    /// Reads `[registry[:port]/]name[:tag][@digest]`. Kubernetes does not validate it, so nor do we.
    pub fn parse(reference: &str) -> Self {
        let ImageNames { tag, digest } = ImageNames::of_reference(reference);
        Self {
            repository: stated(repository_of(reference)).unwrap_or_default(),
            tag: tag.and_then(stated),
            digest: digest.and_then(stated),
        }
    }

    /// An image of which only a tag or a digest is known.
    pub fn known_as(tag_or_digest: &str) -> Self {
        match stated(tag_or_digest) {
            Some(digest) if is_digest(&digest) => Self {
                digest: Some(digest),
                ..Self::default()
            },
            tag => Self {
                tag,
                ..Self::default()
            },
        }
    }

    pub(super) fn repository(&self) -> &Arc<str> {
        &self.repository
    }

    pub(super) fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub(super) fn digest(&self) -> Option<&Arc<str>> {
        self.digest.as_ref()
    }

    pub(super) fn with_digest(&self, digest: Arc<str>) -> Self {
        Self {
            digest: Some(digest),
            ..self.clone()
        }
    }

    /// The tag or digest by which this is known to be another image than `other`. Admission may pin a pod's image to
    /// a digest, or move it to a mirror, and neither makes it another.
    pub(super) fn differing(&self, other: &Self) -> Option<&str> {
        let pairs = [(&self.tag, &other.tag), (&self.digest, &other.digest)];
        pairs.into_iter().find_map(|pair| match pair {
            (Some(ours), Some(theirs)) if ours != theirs => Some(&**ours),
            _ => None,
        })
    }

    /// The tag first.
    pub(super) fn names(&self) -> impl Iterator<Item = Arc<str>> {
        self.tag.iter().chain(&self.digest).cloned()
    }

    pub(super) fn weight(&self) -> usize {
        self.repository.len() + self.names().map(|name| name.len()).sum::<usize>()
    }
}

/// The tag and the digest that some text gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageNames<'a> {
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> ImageNames<'a> {
    fn of_reference(reference: &'a str) -> Self {
        let (name, digest) = split_off_digest(reference.trim());
        let (_, tag) = split_off_tag(name);
        let implied = (digest.is_none() && !name.is_empty()).then_some("latest");
        Self {
            tag: tag.or(implied),
            digest,
        }
    }

    /// Reads an entry of a policy's list: a tag, a digest, `TAG@DIGEST`, or a whole reference.
    pub fn of_entry(entry: &'a str) -> Self {
        if is_digest(entry) {
            return Self {
                tag: None,
                digest: Some(entry),
            };
        }
        let (name, digest) = split_off_digest(entry);
        if name.is_empty() || name.contains(['/', ':']) {
            return Self::of_reference(entry);
        }
        Self {
            tag: Some(name),
            digest,
        }
    }

    /// What a monitor would desire for an `entry` of a policy's list. It cannot state a whole reference, and a digest
    /// alone fits one.
    pub fn as_desired(entry: &'a str) -> &'a str {
        Self::of_entry(entry).iter().last().unwrap_or(entry)
    }

    /// Each tag and each digest that the `entries` of a policy's list give.
    pub fn in_list(entries: &'a [String]) -> impl Iterator<Item = &'a str> {
        entries
            .iter()
            .flat_map(|entry| Self::of_entry(entry).iter())
    }

    pub fn iter(self) -> impl Iterator<Item = &'a str> {
        self.tag.into_iter().chain(self.digest)
    }
}

/// `reference` without its tag and its digest.
pub fn repository_of(reference: &str) -> &str {
    let (name, _) = split_off_digest(reference);
    let (repository, _) = split_off_tag(name);
    repository
}

fn split_off_tag(name: &str) -> (&str, Option<&str>) {
    match name.rsplit_once(':') {
        // A colon before a slash gives the registry's port.
        Some((repository, tag)) if !tag.contains('/') => (repository, Some(tag)),
        _ => (name, None),
    }
}

fn split_off_digest(reference: &str) -> (&str, Option<&str>) {
    match reference.split_once('@') {
        Some((name, digest)) => (name, Some(digest)),
        None => (reference, None),
    }
}

pub fn is_digest(text: &str) -> bool {
    text.starts_with("sha256:")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_gives_only_the_parts_that_it_has() {
        for (reference, tag, digest) in [
            ("app:1.2", Some("1.2"), None),
            ("registry:5000/app", Some("latest"), None),
            ("[::1]:5000/team/app:1.2", Some("1.2"), None),
            ("app:1.2@sha256:ab", Some("1.2"), Some("sha256:ab")),
            ("registry:5000/app@sha256:ab", None, Some("sha256:ab")),
            ("app:", None, None),
            ("", None, None),
        ] {
            let image = Image::parse(reference);
            assert_eq!(
                (image.tag.as_deref(), image.digest.as_deref()),
                (tag, digest),
                "{reference}"
            );
        }
    }

    #[test]
    fn a_bare_word_in_a_policy_is_a_tag() {
        for (entry, tag, digest) in [
            ("1.2", Some("1.2"), None),
            ("sha256:ab", None, Some("sha256:ab")),
            ("@sha256:ab", None, Some("sha256:ab")),
            ("1.2@sha256:ab", Some("1.2"), Some("sha256:ab")),
            ("app:1.2", Some("1.2"), None),
            ("registry:5000/app@sha256:ab", None, Some("sha256:ab")),
        ] {
            assert_eq!(ImageNames::of_entry(entry), ImageNames { tag, digest });
        }
    }
}
