//! riskgate as a client: of a cluster, compared with kubectl; of a forge; and of the files that it is given.

mod comment;
mod comparison;
mod kubeconfig;
mod oidc;
mod plugin;
mod proxy;
mod proxy_server;
mod unreadable;
