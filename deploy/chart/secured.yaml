# The Secrets that docs/deploy.md makes.
tls: {secret: ringward-coordinator}
access: {secret: ringward-access}
etcd: {secret: ringward-etcd, clientSecret: ringward-etcd-client}
