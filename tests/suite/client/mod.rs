//! riskgate as a client of a cluster, compared with kubectl.

mod comparison;
mod kubeconfig;
mod oidc;
mod plugin;
mod proxy;
mod proxy_server;
mod unreadable;
