{{- $self := list . "coordinator" .Values.coordinator }}
{{- $secrets := dict "coordinator" .Values.tls.secret "client-ca" .Values.tls.clientCASecret "access" .Values.access.secret "etcd-client" .Values.etcd.clientSecret }}
{{- $endpoints := join "," .Values.etcd.endpoints | default (include "ringward.etcdEndpoints" .) }}
{{- $service := printf "%s.%s.svc" .Release.Name .Release.Namespace -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ quote .Release.Name }}
  {{- include "ringward.metadata" $self | nindent 2 }}
spec:
  # Coordinators store nothing. The set is for their names, which clients list.
  serviceName: {{ .Release.Name }}-pods
  replicas: {{ .Values.coordinator.replicas }}
  podManagementPolicy: Parallel
  # Outlasts a cached DNS answer, so that clients find a new pod before the next one stops.
  minReadySeconds: 35
  selector:
    matchLabels: {{- include "ringward.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ringward.selector" $self | nindent 8 }}
      annotations: {{ toJson .Values.coordinator.podAnnotations }}
    spec:
      {{- include "ringward.podSecurity" . | nindent 6 }}
      {{- include "ringward.placement" $self | nindent 6 }}
      containers:
      - name: coordinator
        image: {{ quote .Values.image }}
        {{- include "ringward.container" . | nindent 8 }}
        args:
        - serve
        - --listen=0.0.0.0:7400
        - --http=0.0.0.0:7401
        - --advertise=[$(POD_IP)]:7400
        - {{ printf "--etcd=%s" $endpoints | quote }}
        - {{ printf "--etcd-prefix=%s" .Values.etcd.prefix | quote }}
        {{- if .Values.etcd.clientSecret }}
        - --etcd-cacert=/etc/ringward/etcd-client/ca.crt
        {{- if .Values.etcd.clientCertificate }}
        - --etcd-cert=/etc/ringward/etcd-client/tls.crt
        - --etcd-key=/etc/ringward/etcd-client/tls.key
        {{- end }}
        {{- end }}
        {{- if .Values.insecure }}
        - --insecure
        - --http-host={{ .Release.Name }},{{ .Release.Name }}.{{ .Release.Namespace }},{{ $service }},{{ $service }}.{{ .Values.clusterDomain }}
        {{- else }}
        - --tls-cert=/etc/ringward/coordinator/tls.crt
        - --tls-key=/etc/ringward/coordinator/tls.key
        - --access-file=/etc/ringward/access/access.yaml
        {{- end }}
        {{- if .Values.tls.clientCASecret }}
        - --tls-client-ca=/etc/ringward/client-ca/ca.crt
        {{- end }}
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        - {name: RINGWARD_LOG_FORMAT, value: json}
        {{- range .Values.coordinator.env }}
        - {{ toJson . }}
        {{- end }}
        ports:
        - {name: grpc, containerPort: 7400}
        - {name: http, containerPort: 7401}
        # /healthz first answers once the rings are loaded. /readyz fails on every coordinator at once
        # when etcd is away, and as a probe would take away the lookups that they still answer.
        {{- $check := dict "path" "/healthz" "port" "http" "scheme" (ternary "HTTP" "HTTPS" .Values.insecure) | toJson }}
        startupProbe: {httpGet: {{ $check }}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 150}
        readinessProbe: {httpGet: {{ $check }}, periodSeconds: 5, timeoutSeconds: 3}
        livenessProbe: {httpGet: {{ $check }}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
        # The Service stops sending connections before the listener closes.
        lifecycle: {preStop: {sleep: {seconds: 5}}}
        resources: {{ toJson .Values.coordinator.resources }}
        volumeMounts: {{- include "ringward.secretMounts" $secrets | indent 8 }}
      volumes: {{- include "ringward.secretVolumes" $secrets | indent 6 }}
{{- range $suffix := list "" "-pods" }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ print $.Release.Name $suffix | quote }}
  {{- include "ringward.metadata" $self | nindent 2 }}
spec:
  {{- if $suffix }}
  clusterIP: None
  # A name that is missing stays in DNS caches, and clients try the next coordinator anyway.
  publishNotReadyAddresses: true
  {{- end }}
  selector: {{- include "ringward.selector" $self | nindent 4 }}
  ports:
  - {name: grpc, port: 7400, targetPort: grpc}
  - {name: http, port: 7401, targetPort: http}
{{- end }}
---
{{ include "ringward.budget" $self }}
