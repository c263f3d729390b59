//! Every monitor that a repository renders.

use anyhow::Result;

use crate::check::Outline;
use crate::fleet::ListedMonitor;
use crate::gitops::discovery::{Roots, Scope};
use crate::gitops::plan::Revision;
use crate::gitops::render::Renderer;
use crate::gitops::secrets::Collector;
use crate::monitor::Monitor;
use crate::unseen::{Cause, Unseen};

/// Also returns each application that is not rendered in full, since it may hold more of them.
pub fn rendered_monitors(
    roots: &Roots,
    revision: &Revision<'_>,
    renderer: &Renderer,
) -> Result<(Vec<ListedMonitor>, Vec<Unseen>)> {
    let forest = roots.discover(revision, renderer, Scope::Everything)?;

    let mut collector = Collector::default();
    for app in &forest.apps {
        collector.add_application(&[(app, app.rendered.as_ref())]);
    }
    let secrets = collector.finish();

    let mut monitors = Vec::new();
    let mut unseen = Vec::from_iter(revision.unreadable.iter().cloned().map(Unseen::from));
    for (index, app) in forest.apps.iter().enumerate() {
        let address = forest.address(index);
        if let Some(stop) = app.stop() {
            let reason = secrets.mask(&stop.to_string());
            unseen.push(Cause::NotRendered.of(&address, format_args!("is not rendered: {reason}")));
        }
        for (key, resource) in app.resources() {
            let json = &resource.object.json;
            if Outline::from(json).resembles_a_monitor() {
                monitors.push(ListedMonitor {
                    monitor: Monitor::from_manifest(json.clone(), key.namespace_or_default()),
                    defined_in: Some(address.clone()),
                });
            }
        }
    }
    Ok((monitors, unseen))
}
