//! Look-ups that are built at load, so that a verdict costs the same however large the policy is.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Policy;
use super::coverage::as_recalled;
use super::document::{Exception, ListedVersions, PolicySpec, Recall, Release};
use crate::monitor::{Field, ImageNames, Monitor, Values};

/// Positions in one of the policy's lists, in the order of the file.
type Positions = HashMap<String, Vec<usize>>;

#[derive(Debug, Default)]
pub(super) struct Index {
    releases_by_model: HashMap<String, ModelReleases>,
    releases_by_image: Positions,
    /// Those in force: the releases with `recalled`, then the entries of `recalls`.
    recalls: Vec<Recall>,
    lifted_recalls: Vec<Recall>,
    recalls_by_model: Positions,
    recalls_of_any_model: Vec<usize>,
    exceptions_by_site: Positions,
    /// Those that name no site.
    exceptions_by_monitor: Positions,
    sites_by_namespace: HashMap<String, Vec<String>>,
}

/// The releases of one model. With one for each build of its image, they may be thousands.
#[derive(Debug, Default)]
struct ModelReleases {
    all: Vec<usize>,
    by_image: Positions,
    of_any_image: Vec<usize>,
}

impl Index {
    pub fn new(spec: &PolicySpec) -> Self {
        let mut index = Self::default();
        for (position, release) in spec.releases.iter().enumerate() {
            let of_model = index
                .releases_by_model
                .entry(release.model_version.clone())
                .or_default();
            of_model.all.push(position);
            let Some(images) = release.image_tags.as_deref() else {
                of_model.of_any_image.push(position);
                continue;
            };
            for image in ImageNames::in_list(images) {
                add(&mut of_model.by_image, image, position);
                add(&mut index.releases_by_image, image, position);
            }
        }
        // Many releases of one model may be recalled, so they share one list.
        let mut listed_by_model = HashMap::<&str, Arc<[ListedVersions]>>::new();
        for release in &spec.releases {
            let Some(mut recall) = release.as_recall() else {
                continue;
            };
            let model = &release.model_version;
            let listed = listed_by_model.entry(model).or_insert_with(|| {
                let positions = index.releases_by_model[model].all.iter();
                positions
                    .filter_map(|&position| spec.releases[position].listed_versions())
                    .collect()
            });
            recall.listed_versions = listed.clone();
            index.recalls.push(recall);
        }
        index.recalls.extend_from_slice(&spec.recalls);
        for entries in index
            .recalls
            .iter_mut()
            .flat_map(|recall| &mut recall.image_tags)
        {
            let references =
                Vec::from_iter(entries.iter().map(|entry| as_recalled(entry).into_owned()));
            *entries = ImageNames::in_list(&references)
                .map(str::to_owned)
                .collect();
        }
        index.lifted_recalls = (index.recalls)
            .extract_if(.., |recall| recall.lifted.is_some())
            .collect();
        for (position, recall) in index.recalls.iter().enumerate() {
            let Some(models) = &recall.model_versions else {
                index.recalls_of_any_model.push(position);
                continue;
            };
            for model in models {
                add(&mut index.recalls_by_model, &as_recalled(model), position);
            }
        }
        for (position, exception) in spec.exceptions.iter().enumerate() {
            if let Some(site) = &exception.site {
                add(&mut index.exceptions_by_site, site, position);
            } else if let Some(monitor) = &exception.monitor {
                add(&mut index.exceptions_by_monitor, monitor, position);
            }
        }
        for (id, site) in spec.sites.iter().flatten() {
            for namespace in site.namespaces.iter().flatten() {
                let owners = index
                    .sites_by_namespace
                    .entry(namespace.clone())
                    .or_default();
                if owners.last() != Some(id) {
                    owners.push(id.clone());
                }
            }
        }
        index
    }
}

fn add(positions: &mut Positions, key: &str, position: usize) {
    let under_key = positions.entry(key.to_owned()).or_default();
    if under_key.last() != Some(&position) {
        under_key.push(position);
    }
}

fn find<'a>(positions: &'a Positions, key: Option<&str>) -> &'a [usize] {
    key.and_then(|key| positions.get(key))
        .map_or(&[], Vec::as_slice)
}

/// Two ascending lists as one.
fn merged<'a>(first: &'a [usize], second: &'a [usize]) -> impl Iterator<Item = usize> + Clone + 'a {
    let (mut first, mut second) = (first.iter().peekable(), second.iter().peekable());
    std::iter::from_fn(move || match (first.peek(), second.peek()) {
        (Some(ours), Some(theirs)) if theirs < ours => second.next(),
        _ => first.next().or_else(|| second.next()),
    })
    .copied()
}

impl Policy {
    pub(super) fn releases_of<'a>(
        &'a self,
        model: Option<&str>,
    ) -> impl Iterator<Item = &'a Release> + Clone + use<'a> {
        let of_model = model.and_then(|model| self.index.releases_by_model.get(model));
        let positions = of_model.into_iter().flat_map(|of_model| &of_model.all);
        positions.map(|&position| &self.spec.releases[position])
    }

    /// The releases of `model` that may allow an image with these names, in the order of the file.
    pub(super) fn releases_allowing<'a>(
        &'a self,
        model: Option<&str>,
        image_names: &[&str],
    ) -> impl Iterator<Item = &'a Release> + Clone + use<'a> {
        let of_model = model.and_then(|model| self.index.releases_by_model.get(model));
        let (listing, of_any_image) = match (of_model, image_names) {
            (Some(of_model), [image]) => (
                find(&of_model.by_image, Some(image)),
                &*of_model.of_any_image,
            ),
            (Some(of_model), _) => (&*of_model.all, &[][..]),
            (None, _) => (&[][..], &[][..]),
        };
        merged(listing, of_any_image).map(|position| &self.spec.releases[position])
    }

    /// The releases that may have the model and the image of `values`.
    pub(super) fn releases_near<'a>(
        &'a self,
        values: &Values,
    ) -> impl Iterator<Item = &'a Release> + Clone + use<'a> {
        let has_one_name = values.names_of(Field::DesiredImageTag).count() == 1;
        let image = values.image().filter(|_| has_one_name);
        self.releases_allowing(values.model(), image.as_slice())
    }

    /// The releases of any model that list the image of `values` by its tag or its digest.
    pub fn releases_listing(&self, values: &Values) -> Vec<&Release> {
        let names = values.names_of(Field::DesiredImageTag);
        let positions = names.flat_map(|name| find(&self.index.releases_by_image, Some(name)));
        let positions = BTreeSet::from_iter(positions).into_iter();
        positions
            .map(|&position| &self.spec.releases[position])
            .collect()
    }

    /// Every recall in force, whether it is an entry of `recalls` or a release with `recalled`.
    pub fn recalls(&self) -> &[Recall] {
        &self.index.recalls
    }

    pub fn lifted_recalls(&self) -> &[Recall] {
        &self.index.lifted_recalls
    }

    /// The recalls that list `model`, then those that list no model.
    pub(super) fn recalls_of<'a>(
        &'a self,
        model: Option<&str>,
    ) -> impl Iterator<Item = &'a Recall> + use<'a> {
        let of_model = find(
            &self.index.recalls_by_model,
            model.map(as_recalled).as_deref(),
        );
        let positions = of_model.iter().chain(&self.index.recalls_of_any_model);
        positions.map(|&position| &self.index.recalls[position])
    }

    /// The exceptions that name this site or, naming no site, this monitor.
    pub(super) fn exceptions_for<'a>(
        &'a self,
        site: Option<&str>,
        monitor: &Monitor,
    ) -> impl Iterator<Item = &'a Exception> + use<'a> {
        let of_site = find(&self.index.exceptions_by_site, site);
        let of_monitor = find(
            &self.index.exceptions_by_monitor,
            Some(&monitor.key().to_string()),
        );
        merged(of_site, of_monitor).map(|position| &self.spec.exceptions[position])
    }

    /// The ids of the sites that list `namespace` as theirs.
    pub(super) fn sites_in_namespace(&self, namespace: &str) -> &[String] {
        self.index
            .sites_by_namespace
            .get(namespace)
            .map_or(&[], Vec::as_slice)
    }
}
