# An ingress terminates TLS, the workers have machines of their own, and the image holds a hosted problem.
image:
  repository: my-registry/dmo-plant
  tag: "7"
  pullSecrets: [my-registry]
secret: dmo-settings
tls:
  behindProxy: true
problems: ["boiler=plant.models:Boiler"]
worker:
  replicas: 4
  resources:
    requests: {cpu: "4", memory: 4Gi}
    limits: {memory: 8Gi}
  pod:
    nodeSelector: {pool: compute}
networkPolicy:
  clients:
    - namespaceSelector:
        matchExpressions:
          - {key: kubernetes.io/metadata.name, operator: In, values: [ingress, monitoring]}
