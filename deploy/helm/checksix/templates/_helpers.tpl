{{- define "checksix.name" -}}
{{ contains "checksix" .Release.Name | ternary .Release.Name (printf "%s-checksix" .Release.Name) }}
{{- end }}

{{- define "checksix.selector" -}}
app.kubernetes.io/name: checksix
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "checksix.metadata" -}}
name: {{ include "checksix.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "checksix.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "checksix.replicas" -}}
{{ .Values.replicas | default (eq .Values.store "postgresql" | ternary 2 1) }}
{{- end }}

{{/* A core that is alone has no other to hand its traffic to. */}}
{{- define "checksix.drainSeconds" -}}
{{ eq .Values.store "postgresql" | ternary .Values.drainSeconds 0 }}
{{- end }}

{{- define "checksix.env" -}}
{{- $proxies := kindIs "invalid" .Values.trustedProxies | ternary (.Values.ingress.enabled | ternary 1 0) .Values.trustedProxies }}
{{- $plain := dict
  "CHECKSIX_DATA" "/data"
  "CHECKSIX_DRAIN_MS" (include "checksix.drainSeconds" . | mul 1000)
  "CHECKSIX_LOG_LEVEL" .Values.logLevel
  "CHECKSIX_TRUSTED_PROXIES" $proxies
}}
{{- with .Values.publicUrl }}
  {{- $_ := set $plain "CHECKSIX_PUBLIC_URL" . }}
{{- end }}
{{- range $name, $value := .Values.env }}
  {{- if regexMatch "^CHECKSIX_|PASSWORD|SECRET|TOKEN" $name }}
    {{- fail (printf "env must not set %s. Use its own value if it has one, or else the Secret that secretName names." $name) }}
  {{- end }}
  {{- $_ := set $plain $name $value }}
{{- end }}
{{- $secret := list }}
{{- if eq .Values.store "postgresql" }}
  {{- $secret = list "CHECKSIX_DATABASE_URL" "CHECKSIX_SECRET" "CHECKSIX_SIGNING_KEY" }}
{{- end }}
{{- with .Values.singleSignOn }}
  {{- $_ := set $plain "CHECKSIX_OIDC_ISSUER" .issuer }}
  {{- $_ := set $plain "CHECKSIX_OIDC_CLIENT_ID" .clientId }}
  {{- $_ := set $plain "CHECKSIX_OIDC_GROUPS" (toJson .groups) }}
  {{- $_ := set $plain "CHECKSIX_OIDC_GROUPS_CLAIM" (.groupsClaim | default "groups") }}
  {{- $secret = append $secret "CHECKSIX_OIDC_CLIENT_SECRET" }}
{{- end }}
{{- range $name, $value := $plain }}
- name: {{ $name | quote }}
  {{- /* Kubernetes would expand $(NAME), and halve $$. */}}
  value: {{ toString $value | replace "$" "$$" | quote }}
{{- end }}
{{- /* Named one by one, so that no core starts without them, on a store or with a key of its own. */}}
{{- range $secret }}
- name: {{ . }}
  valueFrom:
    secretKeyRef: { name: {{ $.Values.secretName | quote }}, key: {{ . }} }
{{- end }}
{{- end }}
