apiVersion: v2
name: dmo-service
description: Keeps the Pareto front of a live, changing system up to date. Needs the KubeRay operator and PostgreSQL.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
