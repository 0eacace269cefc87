apiVersion: v1
kind: Service
metadata:
  {{- include "dmo.metadata" . | nindent 2 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "dmo.gateways" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc{{ if .Values.tls.behindProxy }}, appProtocol: kubernetes.io/h2c{{ end }}}
    - {name: web, port: 8050, targetPort: web}
