{{- if .Values.networkPolicy.enabled -}}
# Whoever reaches a Ray port with Ray's token can run code, and Ray's traffic is not encrypted.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "dmo.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "dmo.nodes" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              {{- include "dmo.nodes" . | nindent 14 }}
    # By name, so this opens nothing on the pods that are not gateways.
    - ports: [{port: grpc}, {port: web}]
      from: {{ toJson .Values.networkPolicy.clients }}
{{- end }}
