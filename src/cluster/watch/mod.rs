//! Keeps a store current.
//!
//! kube's watcher hides bookmarks and quiet reconnects, which are the only proof that a silent
//! cache is a current one. Here each watch is short, and one that lasts and ends in order is
//! that proof.

mod reflector;
mod source;
#[cfg(test)]
mod tests;

use super::api::Api;
use super::cacheable::Cacheable;
use super::store::Store;
use reflector::Reflector;
use source::ApiSource;
pub(super) use source::Metadata;

/// Lists and watches the objects that belong in `store`, until dropped.
pub(super) async fn keep_current<T: Cacheable>(api: &Api, store: &Store<T>) {
    let source = ApiSource {
        api,
        resource: T::RESOURCE,
        namespace: store.namespace(),
    };
    Reflector::new(source, store).run().await;
}
