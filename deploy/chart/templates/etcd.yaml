{{- if not .Values.etcd.endpoints }}
{{- $self := list . "etcd" .Values.etcd }}
{{- $secrets := dict "etcd" .Values.etcd.secret }}
{{- $scheme := ternary "http" "https" .Values.insecure }}
{{- $peers := list }}
{{- range include "ringward.etcdMembers" . | splitList " " }}
{{- $peers = append $peers (printf "%s=%s" . (include "ringward.etcdURL" (list $ . 2380))) }}
{{- end -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-etcd
  {{- include "ringward.metadata" $self | nindent 2 }}
spec:
  serviceName: {{ .Release.Name }}-etcd
  replicas: {{ len $peers }}
  # No member is ready until a second has started.
  podManagementPolicy: Parallel
  minReadySeconds: 35
  selector:
    matchLabels: {{- include "ringward.selector" $self | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ringward.selector" $self | nindent 8 }}
      annotations: {{ toJson .Values.etcd.podAnnotations }}
    spec:
      {{- include "ringward.podSecurity" . | nindent 6 }}
      {{- include "ringward.placement" $self | nindent 6 }}
      containers:
      - name: etcd
        image: {{ quote .Values.etcd.image }}
        {{- include "ringward.container" . | nindent 8 }}
        command: [etcd]
        args:
        - --name=$(POD_NAME)
        - --data-dir=/data/etcd
        - --listen-client-urls={{ $scheme }}://0.0.0.0:2379
        - --listen-peer-urls={{ $scheme }}://0.0.0.0:2380
        # Probes have no certificate to show. This port has only health and metrics.
        - --listen-metrics-urls=http://0.0.0.0:2381
        - --advertise-client-urls={{ include "ringward.etcdURL" (list . "$(POD_NAME)" 2379) }}
        - --initial-advertise-peer-urls={{ include "ringward.etcdURL" (list . "$(POD_NAME)" 2380) }}
        - --initial-cluster={{ join "," $peers }}
        - --auto-compaction-mode=periodic
        - --auto-compaction-retention={{ .Values.etcd.compactionRetention }}
        {{- if not .Values.insecure }}
        {{- range list "" "peer-" }}
        - --{{ . }}cert-file=/etc/ringward/etcd/tls.crt
        - --{{ . }}key-file=/etc/ringward/etcd/tls.key
        - --{{ . }}trusted-ca-file=/etc/ringward/etcd/ca.crt
        - --{{ . }}client-cert-auth
        {{- end }}
        # A peer is known by its certificate's name, since reverse DNS lags behind a new pod's address.
        - --peer-cert-allowed-cn=etcd
        - --peer-skip-client-san-verification
        {{- end }}
        env:
        - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        # For "kubectl exec ... etcdctl".
        - {name: ETCDCTL_ENDPOINTS, value: {{ include "ringward.etcdEndpoints" . | quote }} }
        {{- if not .Values.insecure }}
        - {name: ETCDCTL_CACERT, value: /etc/ringward/etcd/ca.crt}
        - {name: ETCDCTL_CERT, value: /etc/ringward/etcd/tls.crt}
        - {name: ETCDCTL_KEY, value: /etc/ringward/etcd/tls.key}
        {{- end }}
        ports:
        - {name: client, containerPort: 2379}
        - {name: peer, containerPort: 2380}
        - {name: metrics, containerPort: 2381}
        # /readyz needs a quorum. /livez does not, since a restart would bring none back.
        startupProbe: {httpGet: {path: /livez, port: metrics}, periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 300}
        readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 5, timeoutSeconds: 3}
        livenessProbe: {httpGet: {path: /livez, port: metrics}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
        resources: {{ toJson .Values.etcd.resources }}
        volumeMounts:
        - {name: data, mountPath: /data}
        {{- include "ringward.secretMounts" $secrets | indent 8 }}
      volumes: {{- include "ringward.secretVolumes" $secrets | indent 6 }}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .Values.etcd.storageClassName }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources: {requests: {storage: {{ .Values.etcd.storage }}}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-etcd
  {{- include "ringward.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  # Members must find each other to become ready.
  publishNotReadyAddresses: true
  selector: {{- include "ringward.selector" $self | nindent 4 }}
  ports:
  - {name: client, port: 2379, targetPort: client}
  - {name: peer, port: 2380, targetPort: peer}
---
{{ include "ringward.budget" $self }}
{{- end }}
