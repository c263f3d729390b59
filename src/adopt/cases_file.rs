//! Cases that show a new policy at work on one channel.

use super::POLICY_FILE;
use super::policy_file::thresholds_of;
use super::site::Site;

/// Far from any threshold in use, so that the case outlives a reviewed range.
const LOW_THRESHOLD: f64 = 0.001;

/// `sites` are those of one channel.
pub(super) fn write(sites: &[&Site]) -> String {
    let base = sites[0].monitor_yaml();
    let base = String::from_iter(base.lines().map(|line| format!("  {line}\n")));
    let mut text = format!(
        "\
# Run with `riskgate policy test policy-cases`. Add a case for each limit that you set.
policy: ../{POLICY_FILE}
base:
{base}cases:
  - name: What the site runs is allowed
    object: {{}}
    expect: {{allowed: true}}
  - name: A model that no release approves is refused
    object:
      spec: {{desiredModelVersion: never-validated}}
    expect: {{allowed: false, rules: [release-unapproved]}}
  - name: A site cannot be deleted before it is retired
    old: {{}}
    delete: true
    expect: {{allowed: false, rules: [protected]}}
"
    );
    let (min, max) = thresholds_of(sites);
    for (side, threshold) in [("above", 1.0), ("below", LOW_THRESHOLD)] {
        if !(min..=max).contains(&threshold) {
            text += &format!(
                "  - name: A threshold {side} the range is refused
    object:
      spec: {{highRiskThreshold: {threshold}}}
    expect: {{allowed: false, rules: [threshold-range]}}
"
            );
        }
    }
    text
}
