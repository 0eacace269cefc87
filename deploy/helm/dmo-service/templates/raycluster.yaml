{{- $tls := .Values.tls }}
{{- if eq (not (empty $tls.secret)) $tls.behindProxy }}
{{- fail "give either tls.secret or, if a proxy terminates TLS, tls.behindProxy=true" }}
{{- end }}
{{- $secret := required "secret is required: the name of a Secret with the keys token and store" .Values.secret }}
{{- $headAddress := printf "%s-head-svc:6379" (include "dmo.name" .) }}
{{- $head := dict "root" . "role" .Values.head }}
{{- $worker := dict "root" . "role" .Values.worker }}
{{- $gateway := dict "root" . "role" .Values.gateway }}
{{- $headListens := "tcpSocket: {port: gcs-server}" }}
{{- $rayletRuns := "exec: {command: [sh, -c, 'grep -qsx raylet /proc/[0-9]*/comm']}" -}}
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  {{- include "dmo.metadata" . | nindent 2 }}
  annotations:
    # The pods run `dmo node`. KubeRay's `ray start` would probe cloud metadata and report usage.
    ray.io/overwrite-container-cmd: "true"
spec:
  rayVersion: "2.61.0"
  # The operator draws Ray's token and gives it to every pod.
  authOptions: {mode: token}
  # All nodes must run the same code, so an upgrade replaces them together.
  upgradeStrategy: {type: Recreate}
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        {{- include "dmo.pod" $head | nindent 8 }}
        volumes:
          - {name: tmp, emptyDir: {}}
        containers:
          - {{- include "dmo.container" $head | nindent 12 }}
            args: [node, --cpus, "0"]
            env:
              {{- include "dmo.nodeAddress" . | nindent 14 }}
            ports:
              - {name: gcs-server, containerPort: 6379}
            volumeMounts:
              - {name: tmp, mountPath: /tmp}
            {{- include "dmo.probes" $headListens | nindent 12 }}
            readinessProbe: { {{- $headListens }}}
  workerGroupSpecs:
    - groupName: worker
      replicas: {{ .Values.worker.replicas }}
      minReplicas: 0
      maxReplicas: 1000
      rayStartParams: {}
      template:
        spec:
          {{- include "dmo.pod" $worker | nindent 10 }}
          volumes:
            - {name: tmp, emptyDir: {}}
          containers:
            - {{- include "dmo.container" $worker | nindent 14 }}
              args: [node, --join, {{ quote $headAddress }}]
              env:
                {{- include "dmo.nodeAddress" . | nindent 16 }}
                - name: DMO_NODE_CPUS
                  valueFrom: {resourceFieldRef: {containerName: node, resource: requests.cpu}}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
              {{- include "dmo.probes" $rayletRuns | nindent 14 }}
              readinessProbe: { {{- $rayletRuns }}, timeoutSeconds: 5}
    # A Ray driver needs a node beside it. With no cores, that node gets no actors.
    - groupName: gateway
      replicas: {{ .Values.gateway.replicas }}
      minReplicas: 0
      maxReplicas: 1000
      rayStartParams: {}
      template:
        spec:
          {{- include "dmo.pod" $gateway | nindent 10 }}
          volumes:
            - {name: tmp, emptyDir: {}}
            - name: secrets
              projected:
                defaultMode: 288 # 0440
                sources:
                  - secret:
                      name: {{ quote $secret }}
                      items: [{key: token, path: token}]
                  {{- with $tls.secret }}
                  - secret:
                      name: {{ quote . }}
                      items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]
                  {{- end }}
          containers:
            - {{- include "dmo.container" $gateway | nindent 14 }}
              args:
                {{- list "node" "--join" $headAddress "--cpus" "0" "--" "dmo" "serve" | toYaml | nindent 16 }}
                {{- range .Values.problems }}
                - {{ printf "--problem=%s" . | quote }}
                {{- end }}
              env:
                {{- include "dmo.nodeAddress" . | nindent 16 }}
                - name: DMO_STORE
                  valueFrom: {secretKeyRef: {name: {{ quote $secret }}, key: store}}
                - {name: DMO_LOG_LEVEL, value: {{ .Values.logLevel }}}
                - {name: DMO_TOKEN_FILE, value: /etc/dmo/token}
                {{- if $tls.secret }}
                - {name: DMO_TLS_CERT, value: /etc/dmo/tls.crt}
                - {name: DMO_TLS_KEY, value: /etc/dmo/tls.key}
                {{- else }}
                - {name: DMO_BEHIND_TLS_PROXY, value: "true"}
                {{- end }}
              ports:
                - {name: grpc, containerPort: 50051}
                - {name: web, containerPort: 8050}
              volumeMounts:
                - {name: tmp, mountPath: /tmp}
                - {name: secrets, mountPath: /etc/dmo, readOnly: true}
              # Health decides only readiness: a restart would not bring the store back.
              {{- include "dmo.probes" "tcpSocket: {port: web}" | nindent 14 }}
              readinessProbe:
                httpGet: {path: /healthz, port: web, scheme: {{ $tls.behindProxy | ternary "HTTP" "HTTPS" }}}
                periodSeconds: 5
                timeoutSeconds: 3
