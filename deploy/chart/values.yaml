# Required. No image is published: build deploy/Dockerfile, and push it where the cluster can pull it.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []
clusterDomain: cluster.local

tls:
  # Required. A Secret with tls.crt and tls.key, for RELEASE.NAMESPACE.svc and *.RELEASE-pods.NAMESPACE.svc.
  secret: ""
  # A Secret whose ca.crt verifies callers' certificates, if any show one.
  clientCASecret: ""
access:
  # Required. A Secret with access.yaml.
  secret: ""
# Does without those Secrets and etcd's. Whoever reaches a pod can then change every ring.
insecure: false

coordinator:
  replicas: 3
  # More variables, such as RINGWARD_LOG_LEVEL, RINGWARD_ETCD_PASSWORD or OTEL_EXPORTER_OTLP_ENDPOINT.
  env: []
  resources:
    requests: {cpu: 250m, memory: 256Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

etcd:
  # Your own cluster, in place of the three bundled members. It must compact itself.
  endpoints: []
  prefix: /ringward/
  # A Secret with the ca.crt of etcd, and the tls.crt and tls.key that coordinators show it.
  # Required for the bundled etcd.
  clientSecret: ""
  # False if your own cluster asks for no certificate, and clientSecret has only ca.crt.
  clientCertificate: true

  # The rest is for the bundled etcd.
  # Required. The etcd target of deploy/Dockerfile.
  image: ""
  # Required. A Secret with ca.crt, and tls.crt and tls.key for *.RELEASE-etcd.NAMESPACE.svc with the common name "etcd".
  secret: ""
  compactionRetention: 5m
  storage: 8Gi
  storageClassName: ""
  resources:
    requests: {cpu: 250m, memory: 512Mi}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

# DoNotSchedule holds a pod back until it can be spread evenly. ScheduleAnyway only prefers that.
spread:
  machines: DoNotSchedule
  zones: ScheduleAnyway

# Has the Prometheus operator scrape the coordinators. It needs the operator's PodMonitor type.
podMonitor:
  enabled: false
  # Those that your Prometheus selects monitors by.
  labels: {}
  # A Secret with the coordinators' ca.crt, and a token that has the role reader on "*".
  secret: ""

# memcached pods that join a ring through the agent.
example:
  enabled: false
  image: memcached:1.6
  replicas: 3
  ring: cache
  # A Secret with the coordinators' ca.crt, and a token that has the role member on the ring.
  secret: ""
