apiVersion: v1
kind: Service
metadata:
  {{- include "checksix.metadata" . | nindent 2 }}
spec:
  {{- with .Values.service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  {{- if eq .Values.store "sqlite" }}
  # There is no other core to turn to, and one whose disk is full can still halt.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "checksix.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 4600, targetPort: http }
