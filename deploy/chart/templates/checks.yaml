{{- /* Refuses values that the schema cannot explain, and tells of all that is missing at once. */}}
{{- $v := .Values }}
{{- $bundled := not $v.etcd.endpoints }}

{{- if not (regexMatch "^[a-z][a-z0-9-]{0,39}$" .Release.Name) }}
{{- fail (printf "the release name %q cannot name Services and pods; use at most 40 letters, digits and hyphens, starting with a letter" .Release.Name) }}
{{- end }}

{{- $images := dict "image" $v.image }}
{{- $secrets := dict "tls.secret" $v.tls.secret "access.secret" $v.access.secret }}
{{- if $bundled }}
{{- $_ := set $images "etcd.image" $v.etcd.image }}
{{- $_ := set $secrets "etcd.secret" $v.etcd.secret }}
{{- $_ := set $secrets "etcd.clientSecret" $v.etcd.clientSecret }}
{{- end }}
{{- if $v.podMonitor.enabled }}
{{- $_ := set $secrets "podMonitor.secret" $v.podMonitor.secret }}
{{- end }}
{{- if $v.example.enabled }}
{{- $_ := set $secrets "example.secret" $v.example.secret }}
{{- end }}

{{- $faults := list }}
{{- range $name, $image := $images }}{{ if not $image }}
{{- $faults = append $faults (printf "%s is not set; build deploy/Dockerfile, push it, and give its name" $name) }}
{{- end }}{{ end }}
{{- if $v.insecure }}
{{- $_ := set $secrets "tls.clientCASecret" $v.tls.clientCASecret }}
{{- end }}
{{- range $name, $secret := $secrets }}
{{- if and $v.insecure $secret }}
{{- $faults = append $faults (printf "%s is %q, but insecure=true would not use it; keep one" $name $secret) }}
{{- else if not (or $v.insecure $secret) }}
{{- $faults = append $faults (printf "%s is not set; name a Secret, or choose insecure=true on a network that you trust" $name) }}
{{- end }}
{{- end }}
{{- if and $bundled (not $v.etcd.clientCertificate) }}
{{- $faults = append $faults "etcd.clientCertificate is false, but the bundled etcd asks for one; drop it, or give etcd.endpoints" }}
{{- end }}
{{- range $v.etcd.endpoints }}{{ if and (hasPrefix "http://" .) (not $v.insecure) }}
{{- $faults = append $faults (printf "etcd.endpoints has %q, where anyone could rewrite the rings; use https://, or choose insecure=true" .) }}
{{- end }}{{ end }}
{{- if $faults }}
{{- fail (printf "see docs/deploy.md:\n- %s" (join "\n- " $faults)) }}
{{- end }}
