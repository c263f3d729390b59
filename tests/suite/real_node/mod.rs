//! Scenarios on a one-node cluster with a kubelet. `scripts/e2e.sh` starts it, and runs these inside it, one at a time.

mod all_clear;
mod argo_cd;
mod git_ops;
mod host_network;
mod node;
mod outage;
mod policy_resource;
mod recall;
mod rollouts;
mod stand_in;
mod statuses;
mod traffic;
mod upgrade;
