//! A stored ThresholdPolicy.

use anyhow::{Context, Result, anyhow, bail, ensure};
use hyper::StatusCode;
use kube::api::DynamicObject;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::status::PolicyStatus;
use crate::cluster::api::{Api, Resource};
use crate::cluster::cacheable::Cacheable;
use crate::monitor::API_VERSION;
use crate::policy::{POLICY_KIND, POLICY_PLURAL, Policy, PolicyManifest};
use crate::text::listed;

/// The policy in the ThresholdPolicy `name`.
pub async fn stored_policy(api: &Api, name: &str) -> Result<Policy> {
    let object = api
        .call(policies(api).get(name))
        .await
        .with_context(|| format!("cannot read the {POLICY_KIND} {name}"))?;
    load(&json!(object))
}

fn load(object: &Value) -> Result<Policy> {
    let policy = PolicyManifest::of(object).load()?;
    vouch_for_loaded(object, &policy)?;
    Ok(policy)
}

/// Fails for a valid policy that may have got past the webhook: one that a server has refused, or has yet to take in
/// place of a signed one. No command may judge by that as if it were in force.
pub fn vouch_for(object: &Value) -> Result<()> {
    match PolicyManifest::of(object).load() {
        Ok(policy) => vouch_for_loaded(object, &policy),
        Err(_) => Ok(()),
    }
}

fn vouch_for_loaded(object: &Value, policy: &Policy) -> Result<()> {
    let status = &object["status"];
    let is_refused = status["conditions"][0]["status"] == "False";
    let needs_a_signature = policy.approvers().is_some()
        || status["approvals"].is_array()
        || status["trustedContent"].is_string();
    let is_in_doubt = is_followed(object) && (is_refused || needs_a_signature);
    ensure!(
        !is_in_doubt || status["digest"] == policy.id().digest,
        not_in_force(object)
    );
    Ok(())
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

fn not_in_force(object: &Value) -> String {
    let name = name_of(object);
    format!("the server has not put the latest {POLICY_KIND} {name} in force; see its status")
}

pub async fn stored_policies(api: &Api) -> Result<Vec<Value>> {
    let objects = api.objects(PolicyObject::RESOURCE, None).await;
    objects.context("cannot read the cluster's ThresholdPolicies")
}

/// A server gives a status to the one ThresholdPolicy that it follows, and to no other.
fn is_followed(object: &Value) -> bool {
    object["status"]["conditions"].is_array()
}

/// The policy in each ThresholdPolicy that a server follows. It fails if a server still has an earlier one in force.
pub async fn policies_in_force(api: &Api) -> Result<Vec<Policy>> {
    let objects = match api
        .objects_where(PolicyObject::RESOURCE, None, is_followed)
        .await
    {
        Err(error) if error.is(StatusCode::NOT_FOUND) => Vec::new(),
        listed => listed.context("cannot list ThresholdPolicies")?,
    };
    let in_force = |object: &Value| {
        let digest = object["status"]["digest"].as_str();
        let policy = load(object).ok();
        policy
            .filter(|policy| digest.is_none_or(|digest| digest == policy.id().digest))
            .with_context(|| not_in_force(object))
    };
    objects.iter().map(in_force).collect()
}

/// The one policy in force.
pub async fn followed_policy(api: &Api) -> Result<Policy> {
    const ADVICE: &str = "give --policy a file, or cluster:NAME";
    let objects = stored_policies(api)
        .await
        .map_err(|error| anyhow!("{error:#}; {ADVICE}"))?;
    let followed: Vec<_> = objects
        .iter()
        .filter(|object| is_followed(object))
        .collect();
    match &followed[..] {
        [only] => load(only),
        [] => bail!("no {POLICY_KIND} is in force in this cluster; {ADVICE}"),
        several => bail!(
            "several policies are or were in force in this cluster ({}); {ADVICE}",
            listed(several.iter().copied().map(name_of))
        ),
    }
}

pub(super) fn policies(api: &Api) -> kube::Api<DynamicObject> {
    kube::Api::all_with(api.client(), &PolicyObject::RESOURCE.to_kube())
}

/// What is cached of one.
#[derive(PartialEq)]
pub(super) struct PolicyObject {
    pub manifest: PolicyManifest,
    pub resource_version: Option<String>,
    pub generation: Option<i64>,
    /// `None` if it is not one that this version would write, so that it is written again.
    pub status: Option<PolicyStatus>,
}

impl Cacheable for PolicyObject {
    const RESOURCE: Resource = Resource::new(API_VERSION, POLICY_KIND, POLICY_PLURAL);

    fn from_object(object: &RawValue) -> serde_json::Result<Self> {
        let object: Value = serde_json::from_str(object.get())?;
        let metadata = &object["metadata"];
        Ok(Self {
            manifest: PolicyManifest::of(&object),
            resource_version: metadata["resourceVersion"].as_str().map(str::to_owned),
            generation: metadata["generation"].as_i64(),
            status: PolicyStatus::deserialize(&object["status"]).ok(),
        })
    }

    fn heap_bytes(&self) -> usize {
        self.manifest.bytes()
    }
}
