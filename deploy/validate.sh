#!/usr/bin/env bash
# Checks the compose file and the chart offline. Needs docker-compose, helm, and the dev extra on PATH.
set -euo pipefail
cd "$(dirname "$0")"

RAY_AUTH_TOKEN=unused POSTGRES_PASSWORD=unused docker-compose --file compose.yaml config --quiet
echo "compose.yaml passed"

# There is no offline schema for a RayCluster, so its pods are taken out and checked as PodTemplates.
pods_apart='
import sys, yaml
for resource in yaml.safe_load_all(sys.stdin):
    parts = [resource]
    if resource["kind"] == "RayCluster":
        parts = [
            {"apiVersion": "v1", "kind": "PodTemplate", "template": group["template"],
             "metadata": {"name": group.get("groupName", "head")}}
            for group in (resource["spec"]["headGroupSpec"], *resource["spec"]["workerGroupSpecs"])
        ]
    yaml.safe_dump_all(parts, sys.stdout, explicit_start=True)
'
for values in helm/examples/*.yaml; do
    helm lint --strict --quiet --values "$values" helm/dmo-service
    # The oldest version that the chart allows, and the newest that the validator knows.
    for version in 1.27 1.37; do
        helm template dmo helm/dmo-service --values "$values" | python -c "$pods_apart" |
            kubernetes-validate --strict --kubernetes-version "$version" -
    done
done
