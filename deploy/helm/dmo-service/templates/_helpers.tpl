{{/* KubeRay allows 53 characters. A longer name is refused, as a shortened one might be another release's. */}}
{{- define "dmo.name" -}}
{{- $name := contains "dmo" .Release.Name | ternary .Release.Name (printf "%s-dmo" .Release.Name) -}}
{{- if gt (len $name) 53 }}{{ fail (printf "the name %s is longer than 53 characters" $name) }}{{ end -}}
{{- $name -}}
{{- end }}

{{- define "dmo.metadata" -}}
name: {{ include "dmo.name" . }}
labels:
  app.kubernetes.io/name: {{ .Chart.Name }}
  app.kubernetes.io/instance: {{ .Release.Name }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* KubeRay puts these labels on the pods. */}}
{{- define "dmo.nodes" -}}
ray.io/cluster: {{ include "dmo.name" . }}
{{- end }}

{{- define "dmo.gateways" -}}
{{ include "dmo.nodes" . }}
ray.io/group: gateway
{{- end }}

{{/* What the pods of all roles share. Takes the root and the values of the role. */}}
{{- define "dmo.pod" -}}
automountServiceAccountToken: false
# A Service called dmo would otherwise set DMO_PORT.
enableServiceLinks: false
terminationGracePeriodSeconds: 60
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with .role.pod }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{- define "dmo.container" -}}
{{- $image := .root.Values.image -}}
name: node
image: {{ printf "%s:%s" (required "image.repository is required" $image.repository) ($image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{ toJson .role.resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "dmo.nodeAddress" -}}
- name: DMO_NODE_IP
  valueFrom: {fieldRef: {fieldPath: status.podIP}}
{{- end }}

{{/* KubeRay's own probes ask Ray's dashboard, which does not run here. Takes the check. */}}
{{- define "dmo.probes" -}}
startupProbe: { {{- . }}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 90}
livenessProbe: { {{- . }}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
{{- end }}
