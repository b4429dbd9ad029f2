#!/usr/bin/env bash
# Lints the Helm chart, and checks what it renders and the sidecar example against Kubernetes' schemas.
source "$(dirname "$0")/../../tests/setup/lib.bash"

bash tests/setup/deploy.sh
python_venv kubernetes-validate kubernetes-validate==1.37.0

chart=deploy/helm/clockskew-exporter
rendered=$(mktemp -d)
trap 'rm -rf "$rendered"' EXIT

for values in "$chart"/ci/*-values.yaml; do
    helm lint --strict --quiet "$chart" --values "$values"
    # The validator has no schemas for the Prometheus Operator's kinds; the tests cover those two.
    helm template "$chart" --values "$values" \
        --set serviceMonitor.enabled=false,prometheusRule.enabled=false >"$rendered/${values##*/}"
done

"$TOOLS/kubernetes-validate/bin/kubernetes-validate" --strict "$rendered"/*.yaml deploy/kubernetes/*.yaml
