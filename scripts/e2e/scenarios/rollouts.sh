#!/usr/bin/env bash
# A fresh install, then ten rollouts to an image with the wrong model and ten back to the right one.
# As a rollout ends, the Service still leads to the old pod for a moment. Its answer must not count.
source scripts/e2e/lib.sh

wards=(ward-1 ward-2 ward-3 ward-4 ward-5)

# roll_out IMAGE_TAG REVISION JQ_CONDITION: changes every ward, and waits until each status meets the condition.
roll_out() {
  local ward
  for ward in "${wards[@]}"; do
    monitor "$ward" "$1" "$2"
    runtime "$ward" "$1"
  done | apply
  for ward in "${wards[@]}"; do
    kubectl rollout status "deployment/$ward" --timeout 3m >/dev/null
    await "$ward has $3" latest_is "$ward" ".revision == \"$2\" and $3"
  done
}

kubectl apply -f deploy/namespace.yaml >/dev/null
install_chart deploy/chart current
record_statuses
roll_out right first '.ready == "True"'

for round in 1 2; do
  roll_out wrong "wrong-$round" '.action == "rollout-model"'
  roll_out right "right-$round" '.ready == "True"'
done

never "a monitor was Ready on the wrong model" '.current and (.revision | startswith("wrong")) and .ready == "True"'
never "a revision with the wrong model counts as applied" '.applied // "" | startswith("wrong")'
never "a rollout of the right model asked for rollout-model" \
  '.current and (.revision | startswith("right")) and .action == "rollout-model"'
remove_everything
