//! The shape of a monitor's spec. Its values are read through [`super::Values`].

use schemars::JsonSchema;
use serde::Deserialize;

use crate::schema::shape;

shape!(pub DnsLabel, {
    "title": "a DNS label: at most 63 lower-case letters, digits and inner hyphens",
    "type": "string", "maxLength": 63, "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$",
});

// The characters are written out because Go, JavaScript and Rust disagree on what `\s` means.
shape!(VersionName, {
    "title": "a string of 1 to 253 characters without white space or control characters",
    "type": "string", "minLength": 1, "maxLength": 253,
    "pattern": "^[^\\x00-\\x20\\x7f-\\xa0\u{1680}\u{2000}-\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}]+$",
});

shape!(pub TagOrDigest, {
    "title": "a string that is an image tag, such as \"1.4.2\", or a sha256: digest",
    "type": "string", "maxLength": 128, "pattern": "^([A-Za-z0-9_][A-Za-z0-9._-]*|sha256:[a-f0-9]{64})$",
});

shape!(Threshold, { "title": "a number above 0 and at most 1", "type": "number", "exclusiveMinimum": 0, "maximum": 1 });

shape!(Replicas, { "title": "a whole number from 0 to 2147483647", "type": "integer", "minimum": 0, "maximum": i32::MAX });

/// What the site should run.
#[derive(Deserialize, JsonSchema)]
#[expect(
    dead_code,
    reason = "it only gives the schema, and tells whether a spec can be read"
)]
#[serde(rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub struct Spec<'a> {
    /// The hospital-at-home site. It cannot change once the monitor exists.
    #[schemars(with = "DnsLabel")]
    site_id: &'a str,
    /// The channel of the threshold policy that governs this monitor, such as dev or prod.
    #[schemars(with = "DnsLabel")]
    rollout_channel: &'a str,
    /// The risk model that the runtime should have loaded.
    #[schemars(with = "VersionName")]
    desired_model_version: &'a str,
    /// The tag or sha256 digest of the image that the runtime should run.
    #[schemars(with = "TagOrDigest")]
    desired_image_tag: &'a str,
    /// The version of the alerting policy that the runtime should have loaded.
    #[schemars(with = "VersionName")]
    desired_policy_version: &'a str,
    /// The signal preprocessing that the runtime should use.
    #[schemars(with = "VersionName")]
    desired_preprocessing_version: &'a str,
    /// The score above which a patient counts as high risk. Raising it flags fewer patients.
    #[schemars(with = "Threshold")]
    high_risk_threshold: f64,
    /// How many replicas the Deployment should ask for. Left out, they are not compared.
    #[schemars(with = "Option<Replicas>")]
    desired_replicas: Option<u32>,
    /// The revision of the CD repository that this spec comes from.
    #[schemars(with = "Option<VersionName>")]
    source_revision: Option<&'a str>,
}
