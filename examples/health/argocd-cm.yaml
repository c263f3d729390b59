# Merge this key into your argocd-cm. docs/delivery.md says what each answer means.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.samd.tirosh.ai_RiskMonitor: |
    local status = obj.status
    if status == nil or status.conditions == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "riskgate has not seen this spec yet"}
    end
    local ready = {}
    for _, condition in ipairs(status.conditions) do
      if condition.type == "Ready" then
        ready = condition
      end
    end
    if ready.status == "True" then
      return {status = "Healthy", message = ready.message}
    end
    if ready.reason == "ScaledToZero" then
      return {status = "Healthy", message = "stopped on purpose: " .. ready.message}
    end
    -- While the last recalled pods leave, a sync that moves or stops the site must not fail.
    if ready.reason == "Recalled" and status.action ~= "wait-for-rollout" then
      return {status = "Degraded", message = ready.message}
    end
    -- Not only Ready, whose reason is a drift if there is one as well.
    for _, condition in ipairs(status.conditions) do
      if condition.reason == "RolloutStalled" or condition.reason == "HealthCheckFailed" then
        return {status = "Degraded", message = condition.message}
      end
    end
    return {status = "Progressing", message = ready.message}
