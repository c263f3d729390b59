//! The one type for what a monitor desires, what a runtime states, and what a period recorded.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::field::Field;
use super::image::{Image, is_digest};
use crate::text::recorded;

/// A value for each [`Field`], as text. Any may be missing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values {
    by_field: [Option<Arc<str>>; Field::ALL.len()],
    /// A running image may have both a tag and a digest. This is the one that the image's field does not hold.
    other_image_name: Option<Arc<str>>,
}

impl Values {
    /// The fields of a monitor's `spec` that have the right type.
    pub(super) fn desired_by<'a>(spec: impl Iterator<Item = (&'a str, &'a Value)>) -> Self {
        let mut values = Self::default();
        for (name, value) in spec {
            if let Some(field) = Field::named(name) {
                values.set(field, text_of(field, value));
            }
        }
        values
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        self.by_field[field as usize].as_deref()
    }

    pub fn set(&mut self, field: Field, value: Option<Arc<str>>) {
        self.by_field[field as usize] = value;
    }

    /// These values, but for `field`.
    pub fn with(&self, field: Field, value: Option<&str>) -> Self {
        let mut values = self.clone();
        values.set(field, value.map(Arc::from));
        values
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn site(&self) -> Option<&str> {
        self.get(Field::SiteId)
    }

    pub fn channel(&self) -> Option<&str> {
        self.get(Field::RolloutChannel)
    }

    pub fn model(&self) -> Option<&str> {
        self.get(Field::DesiredModelVersion)
    }

    pub fn image(&self) -> Option<&str> {
        self.get(Field::DesiredImageTag)
    }

    pub fn image_digest(&self) -> Option<&str> {
        self.names_of(Field::DesiredImageTag)
            .find(|name| is_digest(name))
    }

    /// `None` also if a runtime states one that is no number.
    pub fn threshold(&self) -> Option<f64> {
        let number: f64 = self.get(Field::HighRiskThreshold)?.parse().ok()?;
        number.is_finite().then_some(number)
    }

    /// The threshold, if it is stated and is no number.
    pub fn unreadable_threshold(&self) -> Option<&str> {
        self.get(Field::HighRiskThreshold)
            .filter(|_| self.threshold().is_none())
    }

    pub fn replicas(&self) -> Option<i64> {
        self.get(Field::DesiredReplicas)?.parse().ok()
    }

    /// Each name that the field's value goes by. Only an image can have two.
    pub fn names_of(&self, field: Field) -> impl Iterator<Item = &str> + Clone {
        let other = self
            .other_image_name
            .as_deref()
            .filter(|_| field == Field::DesiredImageTag);
        self.get(field).into_iter().chain(other)
    }

    /// The value that can be compared with `other`. A tag says nothing of a digest, nor a digest of a tag.
    pub fn comparable_with(&self, field: Field, other: &str) -> Option<&str> {
        self.names_of(field)
            .find(|name| field != Field::DesiredImageTag || is_digest(name) == is_digest(other))
    }

    /// This value of `field`, if there is one and it is not the `desired` one.
    pub fn differing(&self, field: Field, desired: &Self) -> Option<&str> {
        let wanted = desired.get(field)?;
        let value = self.comparable_with(field, wanted)?;
        let is_equal = match field {
            // "0.80" is 0.8.
            Field::HighRiskThreshold => self.threshold() == desired.threshold(),
            _ => value == wanted,
        };
        (!is_equal).then_some(value)
    }

    /// Whether this has a value of `field`, and that is the `desired` one.
    pub fn is_as_desired(&self, field: Field, desired: &Self) -> bool {
        let wanted = desired.get(field);
        wanted.is_some_and(|wanted| self.comparable_with(field, wanted).is_some())
            && self.differing(field, desired).is_none()
    }

    pub fn has_the_image_of(&self, other: &Self) -> bool {
        let field = Field::DesiredImageTag;
        self.names_of(field).eq(other.names_of(field))
    }

    pub fn with_the_image_of(&self, other: &Self) -> Self {
        let mut values = self.with(Field::DesiredImageTag, other.image());
        values.other_image_name.clone_from(&other.other_image_name);
        values
    }

    pub(super) fn with_image(mut self, image: &Image) -> Self {
        let mut names = image.names();
        self.set(Field::DesiredImageTag, names.next());
        self.other_image_name = names.next();
        self
    }

    /// These values, of an image that is also known by `digest`.
    pub fn with_digest(mut self, digest: &str) -> Self {
        if self.image_digest().is_none() {
            self.other_image_name = Some(digest.into());
        }
        self
    }

    /// These values, and those of `fallback` where these say nothing.
    pub fn or(&self, fallback: &Self) -> Self {
        let mut values = self.clone();
        if self.image().is_none() {
            values
                .other_image_name
                .clone_from(&fallback.other_image_name);
        }
        for (value, fallback) in values.by_field.iter_mut().zip(&fallback.by_field) {
            if value.is_none() {
                value.clone_from(fallback);
            }
        }
        values
    }

    /// Takes each value that `other` has. That must state no image.
    pub(super) fn take_from(&mut self, other: &Self) {
        for (value, theirs) in self.by_field.iter_mut().zip(&other.by_field) {
            if theirs.is_some() {
                value.clone_from(theirs);
            }
        }
    }

    /// What a runtime states, as the policy is asked about it: at the site and on the channel of the monitor that has
    /// the `desired` values, and with the image named as that monitor names it.
    pub fn running_for(&self, desired: &Self) -> Self {
        let mut values = self.clone();
        for field in [Field::SiteId, Field::RolloutChannel] {
            values.set(field, desired.by_field[field as usize].clone());
        }
        if values.other_image_name.is_some() && desired.image().is_some_and(is_digest) {
            let image = &mut values.by_field[Field::DesiredImageTag as usize];
            std::mem::swap(image, &mut values.other_image_name);
        }
        values
    }

    /// What a period keeps of these, in the form in which it reads them back.
    pub fn recorded_for(&self, desired: &Self) -> Self {
        let mut recorded = Self::default();
        for &field in Field::RECORDED {
            let value = self.comparable_with(field, desired.get(field).unwrap_or_default());
            recorded.set(field, value.map(Arc::from));
        }
        let threshold = self.threshold();
        recorded.set(
            Field::HighRiskThreshold,
            threshold.map(|number| number.to_string().into()),
        );
        match self.image_digest() {
            Some(digest) => recorded.with_digest(digest),
            None => recorded,
        }
    }

    /// Whether none of these that a period keeps is other than `desired`.
    pub fn are_asked_for_by(&self, desired: &Self) -> bool {
        Field::RECORDED
            .iter()
            .all(|&field| self.differing(field, desired).is_none())
    }

    /// These values, short and safe enough for a log.
    pub fn clipped(mut self) -> Self {
        for &field in Field::ALL {
            if let Some(Cow::Owned(safe)) = self.get(field).map(recorded) {
                self.set(field, Some(safe.into()));
            }
        }
        self
    }

    /// The bytes of text that this holds.
    pub fn weight(&self) -> usize {
        let values = self.by_field.iter().chain([&self.other_image_name]);
        values.flatten().map(|value| value.len()).sum()
    }
}

/// `value` as text, if it has the type that a spec or a period gives `field`.
pub(super) fn text_of(field: Field, value: &Value) -> Option<Arc<str>> {
    Some(match field {
        Field::HighRiskThreshold => match value.as_f64()? {
            // Here serde_json gives the same digits as `Display`, in a fraction of the time.
            0.001..1.0 => serde_json::to_string(value).ok()?.into(),
            number => number.to_string().into(),
        },
        Field::DesiredReplicas => value.as_i64()?.to_string().into(),
        _ => value.as_str()?.into(),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn a_threshold_is_spelt_as_rust_spells_it(number in 0.0..1.1f64, digits in 0..18i32) {
            let scale = 10f64.powi(digits);
            let number = (number * scale).round() / scale;
            let text = text_of(Field::HighRiskThreshold, &number.into());
            prop_assert_eq!(text.as_deref(), Some(&*number.to_string()));
        }
    }
}
