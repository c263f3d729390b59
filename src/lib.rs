mod manifest;
mod monitor;
mod policy;
mod reconcile;
mod schema;
#[cfg(test)]
mod testing;
mod text;
mod verdict;
