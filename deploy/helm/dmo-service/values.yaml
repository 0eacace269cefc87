image:
  # Required: where you pushed the image built from deploy/Dockerfile.
  repository: ""
  # The chart's appVersion if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required: a Secret with the keys `token` (what clients present) and `store` (a postgresql:// URL).
secret: ""

# Give exactly one.
tls:
  # A Secret of type kubernetes.io/tls.
  secret: ""
  # A proxy or a service mesh in front of both ports terminates TLS.
  behindProxy: false

# Hosted problems, each as name=module:object. The image must hold their code.
problems: []
logLevel: info

head:
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 2Gi}
  # For each role, further fields of the pod's spec, such as nodeSelector, tolerations or affinity.
  pod: {}

gateway:
  replicas: 2
  resources:
    requests: {cpu: "1", memory: 1Gi}
    limits: {memory: 3Gi}
  pod: {}

worker:
  replicas: 2
  # A worker runs one actor for each core that it requests, rounded up.
  resources:
    requests: {cpu: "2", memory: 2Gi}
    limits: {memory: 4Gi}
  pod: {}

service:
  type: ClusterIP
  annotations: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach the gateways' two ports. If empty, anyone may.
  clients: []
