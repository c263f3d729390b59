groups:
  - name: riskgate
    rules:
      - alert: RiskgateDown
        expr: absent(riskgate_policy_info)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica answers with a policy in force, so no RiskMonitor can be created, changed or deleted, and no marked runtime can change what it runs."}
      - alert: RiskgateReloadFailing
        expr: max by (what) (riskgate_reload_failing) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.what }} cannot be kept current, and the last good one is still in force. The log says why."}
      - alert: RiskgateCertificateExpiring
        expr: min(riskgate_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        labels: {severity: warning}
        annotations: {summary: "The serving certificate expires within a week."}
      - alert: RiskgateCacheStale
        expr: min(riskgate_cache_current) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The cache is cut off from the API server, so predictions are Unknown."}
      - alert: RiskgateCacheNearlyFull
        expr: max(riskgate_cache_bytes / riskgate_cache_limit_bytes) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Past the cache's limit, new runtimes are Unknown."}
      - alert: RiskgateMonitorCacheNearlyFull
        expr: max(riskgate_monitor_cache_bytes / riskgate_monitor_cache_limit_bytes) > 0.9
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Past the cache's limit, the statuses of new and changed monitors are not kept current."}
      - alert: RiskgateNoLeader
        expr: max(riskgate_leader) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No replica holds the Lease, so no status is being written. The log says why."}
      - alert: RiskgateControllerFailing
        expr: max(riskgate_controller_failing) == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Statuses or the record are out of date, so drift and recalls may go unreported. The log says why."}
      - alert: RiskgateRecordLarge
        expr: max(riskgate_record_bytes) > 256 * 1024 * 1024
        labels: {severity: warning}
        annotations: {summary: "The record takes over 256 MiB of etcd. Export it, and begin a new one."}
      - alert: RiskgateLogLinesLost
        expr: sum(increase(riskgate_log_lines_lost_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "The log has gaps, because nothing reads the server's stderr fast enough."}
      - alert: RiskgateExceptionExpiring
        expr: min by (site, monitor) (riskgate_exception_expiry_timestamp_seconds - time() > 0) < 7 * 86400
        labels: {severity: warning}
        annotations: {summary: "An exception for {{ $labels.site }} {{ $labels.monitor }} expires within a week."}
      - alert: RiskMonitorRunsRecalledVersion
        expr: max(riskgate_monitors_running_recalled) > 0
        labels: {severity: critical}
        annotations: {summary: "Sites run a version that was recalled. kubectl get riskmonitors -A -o wide shows which."}
      - alert: RiskMonitorBreaksPolicy
        expr: max(riskgate_monitors_breaking_policy) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Stored monitors break today's policy. kubectl get riskmonitors -A -o wide shows which."}
      - alert: RiskMonitorNotReady
        expr: max by (ready) (riskgate_monitors{ready!="True"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Monitors have had Ready={{ $labels.ready }} for half an hour."}
