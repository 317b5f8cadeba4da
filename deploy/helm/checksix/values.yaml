# No value here is secret. Secrets come from a Secret of your own, which the chart never writes. See docs/kubernetes.md.

# Built from the Dockerfile, such as registry.example.com/checksix:1. None is published.
image: ""
imagePullSecrets: []

# sqlite: one core on a volume. postgresql: several cores on a database that you run.
store: sqlite
# By default 1 on SQLite, which allows no more, and 2 on PostgreSQL.
replicas: null

# A Secret whose keys are settings, such as CHECKSIX_ADMIN_PASSWORD or CHECKSIX_SLACK_BOT_TOKEN.
# PostgreSQL needs CHECKSIX_DATABASE_URL, CHECKSIX_SECRET and CHECKSIX_SIGNING_KEY in it.
secretName: ""

# The address that people use, such as https://checksix.example.com.
publicUrl: ""
# How many proxies stand in front. By default 1 with the ingress below, and otherwise 0.
trustedProxies: null
logLevel: info
# Use "::" where pods have only IPv6.
listenOn: 0.0.0.0
# On PostgreSQL, how long a core that is asked to stop keeps serving, while traffic moves to the others.
drainSeconds: 10

# It needs publicUrl, and CHECKSIX_OIDC_CLIENT_SECRET in the Secret. See docs/single-sign-on.md.
singleSignOn: {}
#  issuer: https://id.example.com
#  clientId: checksix
#  groupsClaim: groups
#  groups:
#    platform: { role: admin }
#    billing-oncall: { role: oncall, tags: [billing] }

# For SQLite. It needs a block device, since SQLite's locks are not safe on NFS. Uninstalling keeps it.
volume:
  size: 20Gi
  storageClass: ""
  # A claim of your own, in place of the two above.
  existingClaim: ""

service:
  # Fixes the address that agents without DNS use, so that it outlasts a reinstall.
  clusterIP: ""

# Serves the host of publicUrl, which must be https. Have your controller allow bodies of 32 MiB and ten minutes of
# silence, as deploy/nginx.conf does.
ingress:
  enabled: false
  className: ""
  annotations: {}
  tlsSecretName: ""

# With no limit on the processor, since a core that is throttled is late with halts and heartbeats.
resources:
  requests: { cpu: 500m, memory: 1Gi }
  limits: { memory: 3Gi }

# Other variables that are not secret, such as PGSSLROOTCERT, and the files that they name.
env: {}
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
