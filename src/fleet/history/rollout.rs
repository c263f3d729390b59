//! A ConfigMap and a Deployment are never changed in the same instant, so a rollout may pass through a mix of the old
//! values and the new. The record has that as it was seen. To a reader it is a part of the rollout.

use jiff::SignedDuration;

use super::timeline::{SitePeriod, gap};
use crate::monitor::{Field, Unobserved};

/// Values that lasted for longer than this have scored patients in their own right.
const LONGEST_MIX: SignedDuration = SignedDuration::from_mins(1);

/// Turns the mixes at the end of `earlier` into unobserved time, given the period that a new change `asked` for. The
/// last `unasked` of them cite no change.
pub(super) fn fold_mixes(earlier: &mut Vec<SitePeriod>, unasked: usize, asked: &SitePeriod) {
    for _ in 0..unasked {
        let [.., before, mix] = &earlier[..] else {
            return;
        };
        if !is_a_mix(mix, before, asked) {
            return;
        }
        let mix = earlier.pop().expect("it was just seen");
        let gaps = &mut earlier.last_mut().expect("so was this").period.unobserved;
        let own_time = gap(mix.period.from, Some(mix.last_seen), "RolloutInProgress");
        for later in [own_time].into_iter().chain(mix.period.unobserved) {
            join(gaps, later);
        }
    }
}

fn is_a_mix(mix: &SitePeriod, before: &SitePeriod, after: &SitePeriod) -> bool {
    let [values, old, new] = [mix, before, after].map(|entry| &entry.period.running);
    let is_old_or_new = |&field: &Field| {
        [old, new]
            .iter()
            .any(|end| end.names_of(field).eq(values.names_of(field)))
    };
    !mix.is_a_copy
        && before.period.until.is_some()
        && mix.last_seen.duration_since(mix.period.from) <= LONGEST_MIX
        && values != old
        && values != new
        && Field::RECORDED.iter().all(is_old_or_new)
}

fn join(gaps: &mut Vec<Unobserved>, later: Unobserved) {
    match gaps.last_mut() {
        Some(last) if last.reason == later.reason && last.until >= Some(later.from) => {
            last.until = last.until.max(later.until);
        }
        _ => gaps.push(later),
    }
}
