//! An edit to one object of a runtime, and what kind of edit it is.

use crate::manifest::FieldPath;
use crate::monitor::{
    Drift, Field, Monitor, ObjectKey, Reason, RuleId, RuntimeObject, Status, Unreadable, Values,
    stem_of_generated,
};
use crate::policy::Policy;
use crate::reconcile::drifts;
use crate::verdict::Effect;

/// A create has no `old` object, and a delete no `new` one.
#[derive(Clone, Copy)]
pub struct RuntimeEdit<'a> {
    pub key: &'a ObjectKey,
    pub old: Option<&'a RuntimeObject>,
    pub new: Option<&'a RuntimeObject>,
    /// The runtime's other object, if it has one and that is known.
    pub other: Option<&'a RuntimeObject>,
    pub monitor: MonitorOf<'a>,
}

/// A monitor that targets the edited object.
#[derive(Clone, Copy)]
pub enum MonitorOf<'a> {
    Stored(&'a Monitor),
    /// It comes with the same change, and has not been admitted yet. So it only says where the object belongs.
    Proposed(&'a Monitor),
    Unknown,
}

impl<'a> MonitorOf<'a> {
    pub(super) fn known(self) -> Option<&'a Monitor> {
        match self {
            Self::Stored(monitor) | Self::Proposed(monitor) => Some(monitor),
            Self::Unknown => None,
        }
    }

    pub(super) fn stored(self) -> Option<&'a Monitor> {
        match self {
            Self::Stored(monitor) => Some(monitor),
            Self::Proposed(_) | Self::Unknown => None,
        }
    }
}

impl<'a> RuntimeEdit<'a> {
    fn objects(&self) -> impl Iterator<Item = &'a RuntimeObject> + use<'a> {
        self.old.into_iter().chain(self.new)
    }

    /// Before the edit or after it.
    pub fn is_marked(&self) -> bool {
        self.objects().any(RuntimeObject::is_marked)
    }

    /// The container that counts, if the monitor names one.
    pub(super) fn container(&self) -> Option<&'a str> {
        self.monitor.known()?.target().container
    }

    pub(super) fn statements(&self, object: Option<&RuntimeObject>) -> Vec<Values> {
        object.map_or_else(Vec::new, |object| {
            object.statements(self.other, self.container())
        })
    }

    /// Where `object` gives `field`, in the one of its statements that has this `position`.
    pub(super) fn path_of(
        &self,
        object: &RuntimeObject,
        field: Field,
        position: usize,
    ) -> FieldPath {
        object.path_of(field, self.other, self.container(), position)
    }

    /// Whether it creates or starts the object, or changes what that states or how it is marked.
    pub fn is_clinical(&self) -> bool {
        let Some(new) = self.new else { return false };
        self.changes_values()
            || self.starts()
            || self.old.map(RuntimeObject::marks) != Some(new.marks())
            || !self.new_unreadables().is_empty()
    }

    /// What the new object means to state and no rule can read, unless the old one had the same fault, and the keys
    /// that it stops reading.
    pub fn new_unreadables(&self) -> Vec<Unreadable> {
        let unreadables = |object: Option<&RuntimeObject>| {
            object.map_or_else(Vec::new, |object| {
                object.unreadables(self.other, self.container())
            })
        };
        let (known, mut found) = (unreadables(self.old), unreadables(self.new));
        found.retain(|unreadable| !known.contains(unreadable));
        if let (Some(old), Some(new)) = (self.old, self.new) {
            found.extend(new.dropped_keys(old, self.other, self.container()));
        }
        found
    }

    /// Whether its monitor names a ConfigMap that is not there yet, or one that each change replaces.
    pub(super) fn awaits_its_config_map(&self) -> bool {
        let named = (self.monitor.known()).and_then(|monitor| monitor.target().config_map);
        named.is_some_and(|name| self.other.is_none() || stem_of_generated(name).is_some())
    }

    pub(super) fn changes_values(&self) -> bool {
        self.statements(self.old) != self.statements(self.new)
    }

    /// Whether it creates an object that may take effect, or scales a Deployment up from 0.
    pub(super) fn starts(&self) -> bool {
        self.new.is_some_and(|new| !new.is_stopped())
            && self.old.is_none_or(RuntimeObject::is_stopped)
    }

    /// Whether it deletes a part of a runtime, or scales a Deployment to 0.
    pub fn stops(&self) -> bool {
        match (self.old, self.new) {
            (Some(old), Some(new)) => new.is_stopped() && !old.is_stopped(),
            (Some(old), None) => !old.states_nothing(),
            (None, _) => false,
        }
    }

    /// Whether it does nothing but stop a site that is on a recalled version. No rule may refuse that.
    pub fn only_stops_a_recalled_site(&self, policy: &Policy) -> bool {
        self.stops() && !self.is_clinical() && self.is_at_a_recalled_site(policy)
    }

    /// By any account of it: its objects', its monitor's, or its version URL's and its pods', which only the status has.
    pub(super) fn is_at_a_recalled_site(&self, policy: &Policy) -> bool {
        let mut accounts = self.statements(self.old);
        if let Some(old) = self.old {
            accounts.extend(old.statements_with(self.other, self.container()));
        }
        let monitor = self.monitor.stored();
        accounts.extend(monitor.map(|monitor| monitor.desired().clone()));
        let shows_it = |status: &Status| {
            status.ready().1 == Reason::Recalled
                || status
                    .errors()
                    .any(|error| error.rule == RuleId::RUNTIME_RECALLED)
        };
        accounts.iter().any(|values| policy.is_under_recall(values))
            || monitor.and_then(Monitor::status).is_some_and(shows_it)
    }

    /// Whether each value that it changes moves to what the stored monitor desires.
    pub(super) fn follows_its_monitor(&self) -> bool {
        let Some(desired) = self.monitor.stored().map(Monitor::desired) else {
            return false;
        };
        let (old, new) = (self.statements(self.old), self.statements(self.new));
        let (Some(before), Some(after)) = (old.first(), new.first()) else {
            return false;
        };
        let follows = |&field: &Field| {
            field == Field::DesiredImageTag
                || before.get(field) == after.get(field)
                || after.is_as_desired(field, desired)
        };
        let is_desired = |values: &Values| values.is_as_desired(Field::DesiredImageTag, desired);
        let is_in = |list: &[Values], values: &Values| {
            list.iter().any(|other| other.has_the_image_of(values))
        };
        let keeps_its_images = new.iter().all(|values| is_in(&old, values))
            && old.iter().all(|values| is_in(&new, values));
        // Beside the desired image, any other is a sidecar's.
        Field::ALL.iter().all(follows) && (keeps_its_images || new.iter().any(is_desired))
    }

    /// What it does to `monitor`'s status.
    pub fn effects_on(&self, monitor: &Monitor) -> Vec<Effect> {
        let Some(new) = self.new else {
            return Vec::from_iter(
                self.old
                    .map(|old| Effect::LosesRuntime { kind: old.kind() }),
            );
        };
        let before = self.old.map(|old| self.drifts_of(old, monitor));
        let after = self.drifts_of(new, monitor);
        if before.as_ref() == Some(&after) {
            return Vec::new();
        }
        let effect = |drift| Effect::Drift {
            is_inherited: before.iter().flatten().any(|known| *known == drift),
            drift,
        };
        after.into_iter().map(effect).collect()
    }

    /// How `monitor` differs from the runtime that is made of `object` and the other one.
    fn drifts_of(&self, object: &RuntimeObject, monitor: &Monitor) -> Vec<Drift> {
        if !monitor.has_readable_spec() {
            return Vec::new();
        }
        drifts(
            monitor.desired(),
            &object.observed_with(self.other, &monitor.target()),
        )
    }
}
