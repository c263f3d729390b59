//! What `kubectl get riskmonitors` shows, and selects by.

use crate::support::*;

#[test]
#[ignore = "needs a control plane"]
fn monitors_can_be_selected_by_site_channel_and_model_and_show_their_versions() {
    let cluster = Cluster::with_crd();
    cluster.create(MONITORS, &monitor("passed-over", json!({})));
    let spec = json!({"siteId": "busan-02", "rolloutChannel": "prod", "desiredModelVersion": "model-2", "desiredImageTag": "v2"});
    cluster.create(MONITORS, &monitor("wanted", spec));
    for field in [
        "siteId=busan-02",
        "rolloutChannel=prod",
        "desiredModelVersion=model-2",
    ] {
        let get = format!("get riskmonitors -o wide --no-headers --field-selector spec.{field}");
        let shown = cluster
            .kubectl(&get)
            .run()
            .exits(0)
            .omits("passed-over")
            .stdout;
        let columns: Vec<_> = shown.split_whitespace().collect();
        assert!(columns.ends_with(&["model-2", "v2"]), "{shown}");
    }
}
