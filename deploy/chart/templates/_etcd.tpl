{{/* The bundled members' names. etcd fixes its membership at the first start, so their number is no setting. */}}
{{- define "ringward.etcdMembers" -}}
{{ .Release.Name }}-etcd-0 {{ .Release.Name }}-etcd-1 {{ .Release.Name }}-etcd-2
{{- end }}

{{/* Takes the root, a member's name and a port. */}}
{{- define "ringward.etcdURL" -}}
{{- $root := first . -}}
{{ ternary "http" "https" $root.Values.insecure }}://{{ index . 1 }}.{{ $root.Release.Name }}-etcd.{{ $root.Release.Namespace }}.svc:{{ last . }}
{{- end }}

{{/* The bundled members' client URLs, with commas between. */}}
{{- define "ringward.etcdEndpoints" -}}
{{- range $i, $member := include "ringward.etcdMembers" . | splitList " " -}}
{{ if $i }},{{ end }}{{ include "ringward.etcdURL" (list $ $member 2379) }}
{{- end }}
{{- end }}
