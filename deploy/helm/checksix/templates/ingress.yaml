{{- if .Values.ingress.enabled }}
{{- $host := (urlParse .Values.publicUrl).hostname | lower -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "checksix.metadata" . | nindent 2 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .Values.ingress.tlsSecretName }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: {{ include "checksix.name" . }}, port: { name: http } }
{{- end }}
