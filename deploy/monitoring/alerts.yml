# Prometheus alert rules for Ringward. docs/monitoring.md has a runbook entry for each.
#
# Every coordinator exports every ring. So an alert on a ring takes the max over an
# installation (a namespace and job), and only from coordinators whose copy is current.
groups:
  - name: ringward-coordinators
    rules:
      - alert: RingwardCoordinatorDown
        expr: up{job=~".*ringward.*"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Coordinator {{ $labels.instance }} cannot be scraped."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardcoordinatordown
      - alert: RingwardAbsent
        expr: absent(ringward_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No coordinator is being scraped."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardabsent
      - alert: RingwardNoLeader
        expr: max by (namespace, job) (ringward_leader) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No coordinator of {{ $labels.job }} leads, so leases are not being renewed."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardnoleader
      - alert: RingwardStoreLost
        expr: max by (namespace, job) (ringward_store_lost) > 0
        labels: {severity: critical}
        annotations:
          summary: "The etcd of {{ $labels.job }} was wiped or replaced. Restart no coordinator before backup --from-memory."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardstorelost
      - alert: RingwardCoordinatorStale
        expr: ringward_store_age_seconds > 10
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Coordinator {{ $labels.instance }} has been without etcd for {{ $value | humanizeDuration }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardcoordinatorstale
      - alert: RingwardRingStale
        expr: max by (namespace, job, ring) (ringward_ring_age_seconds > 30 and ignoring (ring) ringward_store_age_seconds < 5)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "A coordinator reaches etcd, but cannot follow ring {{ $labels.ring }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardringstale
      - alert: RingwardCommitsFailing
        expr: |
          sum by (namespace, job) (rate(ringward_commit_attempts_total{outcome="failed"}[5m]))
          / sum by (namespace, job) (rate(ringward_commit_attempts_total{outcome!="conflict"}[5m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of commits fail."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardcommitsfailing
      - alert: RingwardCommitsSlow
        expr: histogram_quantile(0.99, sum by (namespace, job, le) (rate(ringward_commit_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One commit in a hundred takes over {{ $value | humanizeDuration }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardcommitsslow
      - alert: RingwardPropagationSlow
        expr: histogram_quantile(0.99, sum by (namespace, job, le) (rate(ringward_propagation_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One update in a hundred takes over {{ $value | humanizeDuration }} to be sent."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardpropagationslow
      - alert: RingwardStoreFilling
        expr: max by (namespace, job) ((ringward_store_bytes - ringward_store_history_bytes) / ringward_store_limit_bytes) > 0.8
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The rings need {{ $value | humanizePercentage }} of the store's limit."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardstorefilling
      - alert: RingwardOverloaded
        expr: sum by (namespace, job) (rate(grpc_server_handled_total{grpc_service="ringward.v1.CoordinatorService", grpc_code="ResourceExhausted"}[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} calls a second are refused at a limit."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardoverloaded
      - alert: RingwardUnauthenticated
        expr: sum by (namespace, job) (rate(ringward_unauthenticated_total[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} calls a second have no valid credential."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardunauthenticated
      - alert: RingwardPermissionDenied
        expr: sum by (namespace, job) (rate(grpc_server_handled_total{grpc_service="ringward.v1.CoordinatorService", grpc_code="PermissionDenied"}[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} calls a second lack the role that they need."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardpermissiondenied
      - alert: RingwardCertificateExpiring
        expr: ringward_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardcertificateexpiring
      - alert: RingwardReloadFailing
        expr: ringward_reload_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Coordinator {{ $labels.instance }} keeps its last good {{ $labels.file }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardreloadfailing
  - name: ringward-rings
    rules:
      - alert: RingwardNoNodeUp
        expr: |
          max by (namespace, job, ring) (
            ringward_ring_nodes{state="down"} > 0
            and ignoring (state) ringward_ring_nodes{state="up"} == 0
            and ignoring (state) ringward_ring_age_seconds < 5
          )
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node of ring {{ $labels.ring }} is up."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardnonodeup
      - alert: RingwardMassFailure
        expr: max by (namespace, job, ring) (ringward_ring_mass_failure and ringward_ring_age_seconds < 5) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Over a third of the weight of ring {{ $labels.ring }} has lapsed."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardmassfailure
      - alert: RingwardNodesLapsed
        expr: max by (namespace, job, ring) (ringward_ring_nodes_lapsed and ringward_ring_age_seconds < 5) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Ring {{ $labels.ring }} has lapsed nodes: {{ $value }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardnodeslapsed
      - alert: RingwardShardsUnavailable
        expr: max by (namespace, job, ring) (ringward_ring_shards_unavailable and ringward_ring_frozen == 0 and ringward_ring_age_seconds < 5) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Ring {{ $labels.ring }} has shards with no live copy: {{ $value }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardshardsunavailable
      - alert: RingwardRingFrozen
        expr: max by (namespace, job, ring) (ringward_ring_frozen and ringward_ring_age_seconds < 5) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Ring {{ $labels.ring }} serves nothing until it is recovered from a restore."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardringfrozen
      - alert: RingwardStepsStuck
        expr: max by (namespace, job, ring) (ringward_ring_steps_stuck and ringward_ring_age_seconds < 5) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Ring {{ $labels.ring }} has stuck steps: {{ $value }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardstepsstuck
      - alert: RingwardHandoffStalled
        expr: |
          max by (namespace, job, ring) (ringward_ring_steps_pending and ringward_ring_age_seconds < 5) > 0
          unless max by (namespace, job, ring) (changes(ringward_ring_moves_total[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Ring {{ $labels.ring }} has pending steps, and no move has finished for half an hour."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardhandoffstalled
      - alert: RingwardLoadUneven
        expr: max by (namespace, job, ring) (ringward_ring_load_imbalance) > 1.5
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "A node of ring {{ $labels.ring }} has {{ $value | humanize }} times its part of the load."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardloaduneven
  - name: ringward-clients
    rules:
      - alert: RingwardClientsStale
        expr: count by (namespace, job, ring) (ringward_client_ring_stale == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Clients in {{ $labels.job }} with a stale copy of ring {{ $labels.ring }}: {{ $value }}."
          runbook_url: https://github.com/ringward/ringward/blob/main/docs/monitoring.md#ringwardclientsstale
