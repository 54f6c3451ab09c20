# The image of the operator, and of each index's pods unless its spec names another.
image:
  repository: autocomplete
  # If empty, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# One is the leader and acts. The others take over when it stops or dies.
replicas: 2

# For the operator's pods. An index's pods take theirs from podTemplate or from their ServiceAccount.
imagePullSecrets: []

redis:
  # The image of the disposable Redis, as a full reference. It needs redis-server on its path.
  image: docker.io/library/redis:8

crd:
  # Turn this off when another release or tool manages the CustomResourceDefinition.
  install: true

# A tracing filter, such as debug.
logLevel: info

# The requests suit 500 indexes. Polling their pods takes more CPU.
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 256Mi

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
