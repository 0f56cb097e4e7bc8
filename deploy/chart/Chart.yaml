apiVersion: v2
name: ringward
description: Ringward's coordinators, with their own etcd or yours
type: application
version: 0.1.0
# For the sleep action in preStop.
kubeVersion: ">=1.30.0-0"
