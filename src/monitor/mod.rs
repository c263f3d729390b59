//! The RiskMonitor resource, what is observed about its runtime, and what can be found wrong.

mod assemble;
mod config_use;
mod consumer;
mod containers;
mod crd;
mod environment;
mod exports;
mod field;
mod finding;
mod generated_name;
mod history;
mod image;
mod key;
mod keys;
#[cfg(test)]
mod keys_tests;
mod marks;
mod metadata;
mod mounts;
mod names;
mod observed;
mod own_pods;
mod packed_periods;
mod pod;
mod pod_json;
mod pod_selector;
mod reading;
mod resource;
mod rule_id;
mod runtime_object;
mod spec;
mod stated;
mod status;
mod stored_config;
mod stored_status;
mod string_map;
mod unavailable;
mod values;
mod values_json;
mod view;
mod weight;
mod workload;

pub use assemble::{Probe, Probes, assemble};
pub use consumer::Consumer;
pub use crd::custom_resource_definition;
pub use environment::Source;
pub use exports::Exports;
pub use field::Field;
pub use finding::{Finding, Leniency, Severity};
pub use generated_name::stem_of_generated;
pub use history::{Period, Unobserved};
pub use image::{ImageNames, is_digest, repository_of};
pub use key::ObjectKey;
pub use keys::Keys;
pub use marks::seems_marked;
pub use names::{
    ANNOTATION_PREFIX, API_VERSION, CHANGE_REF, CONFIG_MAP, DEPLOYMENT, GROUP, KEYS, KIND,
    MONITOR_ANNOTATIONS, PLURAL, RETIRE, RUNTIME_CONFIG_MAP, RUNTIME_CONTAINER, UNVERSIONED,
    VERSION,
};
pub use observed::{Health, Observation, Observer, Rollout, Runtime, Target, VersionUrl};
pub use own_pods::{OwnPod, Restart, Statement};
pub use pod::Pod;
pub use pod_selector::{PodSelector, PodsByDeployment, Selectors};
#[cfg(test)]
pub use resource::RiskMonitor;
pub use resource::{ApiVersion, ObjectName};
pub use rule_id::RuleId;
pub use runtime_object::{ConfigMap, RuntimeObject, Unreadable};
pub use spec::{DnsLabel, TagOrDigest};
pub use status::{
    Action, Condition, ConditionStatus, ConditionType, Drift, PolicyFinding, Reason, Status,
};
pub use stored_config::StoredConfig;
pub use unavailable::{Problem, Unavailable};
pub use values::Values;
pub use values_json::Key;
pub use view::Monitor;
pub use workload::Workload;
