//! Everything that talks to a Kubernetes API server.

mod access;
mod answers;
mod api;
mod backoff;
mod blocking;
mod budget;
mod cache;
mod cacheable;
mod certificates;
mod changes;
mod controller;
mod errors;
mod inventory;
mod lease;
mod params;
mod patience;
mod policy_in_force;
mod policy_resource;
mod probe;
mod record;
mod site_pods;
mod snapshot;
mod store;

mod watch;

pub use access::Access;
pub use answers::ProbeTiming;
pub use api::{Api, ApiError, Resource};
pub use blocking::Cluster;
pub use budget::Budget;
pub use cache::{Cache, CacheLimits};
pub use certificates::{CertificateSpec, Lifetime, ManagedCertificate, Material, validity};
pub use controller::Controller;
pub use inventory::{list_monitors, read_runtimes};
pub use lease::{Elector, RecordLook, await_look, await_record_look};
pub use policy_in_force::{PolicyInForce, Refused};
pub use policy_resource::{
    PolicyFollower, followed_policy, policies_in_force, stored_policies, stored_policy, vouch_for,
};
pub use probe::{AllowedHost, Prober};
pub use record::{Authors, Recorder, for_each_batch, last_recorded_policy};
pub use snapshot::{fetch, observed_state, stored_monitors, stored_runtimes};
