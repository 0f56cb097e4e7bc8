{{- if .Values.example.enabled }}
{{- $self := list . "example" }}
{{- $secrets := dict "member" .Values.example.secret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-example
  {{- include "ringward.metadata" $self | nindent 2 }}
spec:
  replicas: {{ .Values.example.replicas }}
  # A new pod has joined before an old one leaves.
  minReadySeconds: 10
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector:
    matchLabels: {{- include "ringward.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ringward.selector" $self | nindent 8 }}
    spec:
      {{- include "ringward.podSecurity" . | nindent 6 }}
      containers:
      - name: memcached
        image: {{ quote .Values.example.image }}
        {{- include "ringward.container" . | nindent 8 }}
        command: [memcached]
        args: ["--listen=$(POD_IP)", --port=11211, --memory-limit=64]
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        ports:
        - {name: memcached, containerPort: 11211}
        # It serves until callers have heard that the agent left.
        lifecycle: {preStop: {sleep: {seconds: 2}}}
        resources: {requests: {cpu: 50m, memory: 96Mi}}
      # An ordinary container, because a native sidecar would be stopped last.
      - name: agent
        image: {{ quote .Values.image }}
        {{- include "ringward.container" . | nindent 8 }}
        args:
        - agent
        - --server={{ include "ringward.servers" . }}
        - {{ printf "--ring=%s" .Values.example.ring | quote }}
        - --id=$(POD_NAME)
        # On IPv6, write [$(POD_IP)].
        - --address=$(POD_IP):11211
        - --check-send=version
        - --ephemeral
        {{- if not .Values.insecure }}
        - --ca-file=/etc/ringward/member/ca.crt
        - --token-file=/etc/ringward/member/token
        {{- end }}
        env:
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        resources: {requests: {cpu: 10m, memory: 32Mi}}
        volumeMounts: {{- include "ringward.secretMounts" $secrets | indent 8 }}
      volumes: {{- include "ringward.secretVolumes" $secrets | indent 6 }}
{{- end }}
