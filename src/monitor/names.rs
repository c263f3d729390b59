//! The names by which Kubernetes knows the resource and its annotations.

pub const GROUP: &str = "samd.tirosh.ai";
pub const VERSION: &str = "v1alpha1";
pub const API_VERSION: &str = "samd.tirosh.ai/v1alpha1";
pub const KIND: &str = "RiskMonitor";
pub const PLURAL: &str = "riskmonitors";

/// The kinds that a runtime is made of.
pub const DEPLOYMENT: &str = "Deployment";
pub const CONFIG_MAP: &str = "ConfigMap";
pub const POD: &str = "Pod";

/// The annotation that names the change request behind an edit.
pub const CHANGE_REF: &str = "samd.tirosh.ai/change-ref";

/// What the annotations that choose a monitor's runtime start with.
pub const RUNTIME_PREFIX: &str = "samd.tirosh.ai/runtime-";
pub const RUNTIME_WORKLOAD: &str = "samd.tirosh.ai/runtime-workload-name";
pub const RUNTIME_CONFIG_MAP: &str = "samd.tirosh.ai/runtime-configmap-name";
pub const RUNTIME_CONTAINER: &str = "samd.tirosh.ai/runtime-container-name";

/// The annotation that gives the reason for stopping or deleting a protected monitor.
pub const RETIRE: &str = "samd.tirosh.ai/retire";

/// The annotation that gives a runtime's own names for its values.
pub const KEYS: &str = "samd.tirosh.ai/keys";

/// What a runtime states for a version that it does not have.
pub const UNVERSIONED: &str = "unversioned";

pub const ANNOTATION_PREFIX: &str = "samd.tirosh.ai/";
/// Every annotation that means something on a monitor.
pub const MONITOR_ANNOTATIONS: [&str; 5] = [
    CHANGE_REF,
    RETIRE,
    RUNTIME_WORKLOAD,
    RUNTIME_CONFIG_MAP,
    RUNTIME_CONTAINER,
];
