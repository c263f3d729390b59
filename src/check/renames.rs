//! A monitor that is removed while another is added for its site. No rule about a change sees that
//! as one edit, so it could hide a jump of the threshold.

use std::collections::HashMap;

use crate::monitor::Monitor;
use crate::verdict::Effect;

/// The monitors that a change removes, by site.
#[derive(Default)]
pub struct Removals<'a>(HashMap<&'a str, Vec<&'a Monitor>>);

impl<'a> Removals<'a> {
    pub fn new(removed: impl IntoIterator<Item = &'a Monitor>) -> Self {
        let mut by_site = HashMap::<_, Vec<_>>::new();
        for monitor in removed {
            if let Some(site) = monitor.desired().site() {
                by_site.entry(site).or_default().push(monitor);
            }
        }
        Self(by_site)
    }

    /// What to say of a monitor that is `added`, if it seems to take a removed one's place.
    pub fn replaced_by(&self, added: &Monitor) -> Option<Effect> {
        let new = added.desired();
        let of_site = self.0.get(new.site()?)?;
        let removed = of_site
            .iter()
            .find(|old| old.desired().channel() == new.channel())
            .or(of_site.first())?;
        Some(Effect::Replaces {
            removed: removed.key(),
            from: removed.desired().threshold()?,
            to: new.threshold()?,
        })
    }
}
