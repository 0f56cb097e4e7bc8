{{/* Templates that take a list want the root, then a component's name, then its values. */}}

{{- define "ringward.selector" -}}
app.kubernetes.io/name: ringward
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "ringward.metadata" -}}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "ringward.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{/* A client that knows each coordinator can leave one that is stale, which a Service would hide. */}}
{{- define "ringward.servers" -}}
{{- range $i := until (int .Values.coordinator.replicas) -}}
{{ if $i }},{{ end }}{{ $.Release.Name }}-{{ $i }}.{{ $.Release.Name }}-pods.{{ $.Release.Namespace }}.svc:7400
{{- end }}
{{- end }}

{{- define "ringward.podSecurity" -}}
automountServiceAccountToken: false
# A Service named ringward-etcd would otherwise set RINGWARD_ETCD_* variables.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
{{- end }}

{{- define "ringward.container" -}}
imagePullPolicy: {{ .Values.imagePullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "ringward.placement" -}}
{{- $spread := (first .).Values.spread -}}
nodeSelector: {{ toJson (last .).nodeSelector }}
tolerations: {{ toJson (last .).tolerations }}
priorityClassName: {{ quote (last .).priorityClassName }}
topologySpreadConstraints:
{{- range $key, $rule := dict "kubernetes.io/hostname" $spread.machines "topology.kubernetes.io/zone" $spread.zones }}
- topologyKey: {{ $key }}
  maxSkew: 1
  whenUnsatisfiable: {{ $rule }}
  nodeTaintsPolicy: Honor
  labelSelector:
    matchLabels: {{- include "ringward.selector" $ | nindent 6 }}
{{- end }}
{{- end }}

{{- define "ringward.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ (first .).Release.Name }}-{{ index . 1 }}
  {{- include "ringward.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "ringward.selector" . | nindent 6 }}
{{- end }}

{{/* Secrets are mounted whole, because a subPath mount is never updated. Both take a map from volume to Secret. */}}
{{- define "ringward.secretMounts" -}}
{{- range $name, $secret := . }}{{ if $secret }}
- {name: {{ $name }}, mountPath: /etc/ringward/{{ $name }}, readOnly: true}
{{- end }}{{ end }}
{{- end }}

{{- define "ringward.secretVolumes" -}}
{{- range $name, $secret := . }}{{ if $secret }}
- {name: {{ $name }}, secret: {secretName: {{ quote $secret }}, defaultMode: 0440}}
{{- end }}{{ end }}
{{- end }}
