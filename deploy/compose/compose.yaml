# Three coordinators and three etcd members, with TLS and tokens. docs/deploy.md makes ../../secrets.
name: ringward

x-container: &container
  restart: unless-stopped
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-etcd: &etcd
  <<: *container
  image: ringward-etcd
  networks: [store]
  environment:
    ETCD_DATA_DIR: /data/etcd
    ETCD_LISTEN_CLIENT_URLS: https://0.0.0.0:2379
    ETCD_LISTEN_PEER_URLS: https://0.0.0.0:2380
    ETCD_INITIAL_CLUSTER: etcd-1=https://etcd-1:2380,etcd-2=https://etcd-2:2380,etcd-3=https://etcd-3:2380
    ETCD_AUTO_COMPACTION_MODE: periodic
    ETCD_AUTO_COMPACTION_RETENTION: 5m
    ETCD_CERT_FILE: /etc/ringward/etcd/tls.crt
    ETCD_KEY_FILE: /etc/ringward/etcd/tls.key
    ETCD_TRUSTED_CA_FILE: /etc/ringward/etcd/ca.crt
    ETCD_CLIENT_CERT_AUTH: "true"
    ETCD_PEER_CERT_FILE: /etc/ringward/etcd/tls.crt
    ETCD_PEER_KEY_FILE: /etc/ringward/etcd/tls.key
    ETCD_PEER_TRUSTED_CA_FILE: /etc/ringward/etcd/ca.crt
    ETCD_PEER_CLIENT_CERT_AUTH: "true"
    # A peer is known by its certificate's name, whatever address it calls from.
    ETCD_PEER_CERT_ALLOWED_CN: etcd
    ETCD_PEER_SKIP_CLIENT_SAN_VERIFICATION: "true"
    # For "docker compose exec ... etcdctl".
    ETCDCTL_ENDPOINTS: https://etcd-1:2379,https://etcd-2:2379,https://etcd-3:2379
    ETCDCTL_CACERT: /etc/ringward/etcd/ca.crt
    ETCDCTL_CERT: /etc/ringward/etcd/tls.crt
    ETCDCTL_KEY: /etc/ringward/etcd/tls.key

x-etcd-secret: &etcd-secret
  {type: bind, source: ../../secrets/etcd, target: /etc/ringward/etcd, read_only: true, bind: {create_host_path: false}}

x-coordinator: &coordinator
  <<: *container
  image: ringward
  networks: [default, store]
  depends_on: [etcd-1, etcd-2, etcd-3]
  environment:
    RINGWARD_TLS_CERT: /etc/ringward/coordinator/tls.crt
    RINGWARD_TLS_KEY: /etc/ringward/coordinator/tls.key
    RINGWARD_ACCESS_FILE: /etc/ringward/access/access.yaml
    RINGWARD_ETCD: https://etcd-1:2379,https://etcd-2:2379,https://etcd-3:2379
    RINGWARD_ETCD_CACERT: /etc/ringward/etcd-client/ca.crt
    RINGWARD_ETCD_CERT: /etc/ringward/etcd-client/tls.crt
    RINGWARD_ETCD_KEY: /etc/ringward/etcd-client/tls.key
  # Directories, because a mounted file does not follow its replacement.
  volumes:
  - {type: bind, source: ../../secrets/coordinator, target: /etc/ringward/coordinator, read_only: true, bind: {create_host_path: false}}
  - {type: bind, source: ../../secrets/access, target: /etc/ringward/access, read_only: true, bind: {create_host_path: false}}
  - {type: bind, source: ../../secrets/etcd-client, target: /etc/ringward/etcd-client, read_only: true, bind: {create_host_path: false}}

services:
  etcd-1:
    <<: *etcd
    command: [--name=etcd-1, "--advertise-client-urls=https://etcd-1:2379", "--initial-advertise-peer-urls=https://etcd-1:2380"]
    volumes: [*etcd-secret, "etcd-1:/data"]
  etcd-2:
    <<: *etcd
    command: [--name=etcd-2, "--advertise-client-urls=https://etcd-2:2379", "--initial-advertise-peer-urls=https://etcd-2:2380"]
    volumes: [*etcd-secret, "etcd-2:/data"]
  etcd-3:
    <<: *etcd
    command: [--name=etcd-3, "--advertise-client-urls=https://etcd-3:2379", "--initial-advertise-peer-urls=https://etcd-3:2380"]
    volumes: [*etcd-secret, "etcd-3:/data"]
  coordinator-1:
    <<: *coordinator
    command: [serve, "--advertise=coordinator-1:7400"]
    ports: ["${PUBLISH_ON:-127.0.0.1}:7400:7400", "${PUBLISH_ON:-127.0.0.1}:7401:7401"]
  coordinator-2:
    <<: *coordinator
    command: [serve, "--advertise=coordinator-2:7400"]
    ports: ["${PUBLISH_ON:-127.0.0.1}:7410:7400", "${PUBLISH_ON:-127.0.0.1}:7411:7401"]
  coordinator-3:
    <<: *coordinator
    command: [serve, "--advertise=coordinator-3:7400"]
    ports: ["${PUBLISH_ON:-127.0.0.1}:7420:7400", "${PUBLISH_ON:-127.0.0.1}:7421:7401"]

networks:
  store: {internal: true}

volumes: {etcd-1: {}, etcd-2: {}, etcd-3: {}}
