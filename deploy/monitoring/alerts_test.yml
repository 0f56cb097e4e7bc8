# promtool test rules alerts_test.yml
#
# a, b and c export the same rings. Each alert is quiet at first, and later fires exactly once.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: "RingwardCoordinatorDown: a restart is no outage"
    interval: 1m
    input_series:
      - {series: 'up{job="ringward", instance="a"}', values: 1x90}
      - {series: 'up{job="ringward", instance="b"}', values: 1x18 0 0 1x69}
      - {series: 'up{job="ringward", instance="c"}', values: 1x20 0x69}
    promql_expr_test:
      - expr: &RingwardCoordinatorDown sum without (alertname, alertstate) (ALERTS{alertname="RingwardCoordinatorDown", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardCoordinatorDown
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", instance="c", severity="warning"}', value: 1}]

  - name: "RingwardAbsent: one coordinator is enough"
    interval: 1m
    input_series:
      - {series: 'ringward_leader{job="ringward", instance="a"}', values: 1x5 stale}
      - {series: 'ringward_leader{job="ringward", instance="b"}', values: 0x5 stale}
      - {series: 'ringward_leader{job="ringward", instance="c"}', values: 0x5 1x14 stale}
    promql_expr_test:
      - expr: &RingwardAbsent sum without (alertname, alertstate) (ALERTS{alertname="RingwardAbsent", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardAbsent
        eval_time: 80m
        exp_samples: [{labels: '{severity="critical"}', value: 1}]

  - name: "RingwardNoLeader: followers and a change of leader are normal"
    interval: 1m
    input_series:
      - {series: 'ringward_leader{job="ringward", instance="a"}', values: 1x18 0x71}
      - {series: 'ringward_leader{job="ringward", instance="b"}', values: 0x19 1 0x69}
      - {series: 'ringward_leader{job="ringward", instance="c"}', values: 0x90}
    promql_expr_test:
      - expr: &RingwardNoLeader sum without (alertname, alertstate) (ALERTS{alertname="RingwardNoLeader", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardNoLeader
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="critical"}', value: 1}]

  - name: "RingwardStoreLost: one coordinator's word is enough"
    interval: 1m
    input_series:
      - {series: 'ringward_store_lost{job="ringward", instance="a"}', values: 0x90}
      - {series: 'ringward_store_lost{job="ringward", instance="b"}', values: 0x79 1x10}
    promql_expr_test:
      - expr: &RingwardStoreLost sum without (alertname, alertstate) (ALERTS{alertname="RingwardStoreLost", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardStoreLost
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="critical"}', value: 1}]

  - name: "RingwardCoordinatorStale: only the coordinator that stays cut off is named"
    interval: 1m
    input_series:
      - {series: 'ringward_store_age_seconds{job="ringward", instance="a"}', values: 1x90}
      - {series: 'ringward_store_age_seconds{job="ringward", instance="b"}', values: 1x19 20 1x69}
      - {series: 'ringward_store_age_seconds{job="ringward", instance="c"}', values: 1x20 60+60x69}
    promql_expr_test:
      - expr: &RingwardCoordinatorStale sum without (alertname, alertstate) (ALERTS{alertname="RingwardCoordinatorStale", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardCoordinatorStale
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", instance="c", severity="warning"}', value: 1}]

  - name: "RingwardRingStale: c has lost etcd, which is another alert"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x20 60+60x69}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
      - {series: 'ringward_store_age_seconds{job="ringward", instance="a"}', values: 1x90}
      - {series: 'ringward_store_age_seconds{job="ringward", instance="b"}', values: 1x90}
      - {series: 'ringward_store_age_seconds{job="ringward", instance="c"}', values: 100+60x90}
    promql_expr_test:
      - expr: &RingwardRingStale sum without (alertname, alertstate) (ALERTS{alertname="RingwardRingStale", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardRingStale
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="warning"}', value: 1}]

  - name: "RingwardCommitsFailing: conflicts are no failures"
    interval: 1m
    input_series:
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="a", outcome="committed"}', values: 0+60x20 1200x69}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="b", outcome="committed"}', values: 0+60x20 1200x69}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="c", outcome="committed"}', values: 0+60x20 1200x69}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="a", outcome="conflict"}', values: 0+900x90}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="b", outcome="conflict"}', values: 0+900x90}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="c", outcome="conflict"}', values: 0+900x90}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="a", outcome="failed"}', values: 0+1x20 80+60x69}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="b", outcome="failed"}', values: 0+1x20 80+60x69}
      - {series: 'ringward_commit_attempts_total{job="ringward", instance="c", outcome="failed"}', values: 0+1x20 80+60x69}
    promql_expr_test:
      - expr: &RingwardCommitsFailing sum without (alertname, alertstate) (ALERTS{alertname="RingwardCommitsFailing", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardCommitsFailing
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="critical"}', value: 1}]

  - name: "RingwardCommitsSlow: commits slow down"
    interval: 1m
    input_series:
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="a", le="0.5"}', values: 0+60x20 1200x69}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="b", le="0.5"}', values: 0+60x20 1200x69}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="c", le="0.5"}', values: 0+60x20 1200x69}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="a", le="2.5"}', values: 0+60x90}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="b", le="2.5"}', values: 0+60x90}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="c", le="2.5"}', values: 0+60x90}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="a", le="+Inf"}', values: 0+60x90}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="b", le="+Inf"}', values: 0+60x90}
      - {series: 'ringward_commit_seconds_bucket{job="ringward", instance="c", le="+Inf"}', values: 0+60x90}
    promql_expr_test:
      - expr: &RingwardCommitsSlow sum without (alertname, alertstate) (ALERTS{alertname="RingwardCommitsSlow", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardCommitsSlow
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="warning"}', value: 1}]

  - name: "RingwardPropagationSlow: streams slow down"
    interval: 1m
    input_series:
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="a", le="0.5"}', values: 0+60x20 1200x69}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="b", le="0.5"}', values: 0+60x20 1200x69}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="c", le="0.5"}', values: 0+60x20 1200x69}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="a", le="2.5"}', values: 0+60x90}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="b", le="2.5"}', values: 0+60x90}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="c", le="2.5"}', values: 0+60x90}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="a", le="+Inf"}', values: 0+60x90}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="b", le="+Inf"}', values: 0+60x90}
      - {series: 'ringward_propagation_seconds_bucket{job="ringward", instance="c", le="+Inf"}', values: 0+60x90}
    promql_expr_test:
      - expr: &RingwardPropagationSlow sum without (alertname, alertstate) (ALERTS{alertname="RingwardPropagationSlow", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardPropagationSlow
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="warning"}', value: 1}]

  - name: "RingwardStoreFilling: history that can be dropped does not count"
    interval: 1m
    input_series:
      - {series: 'ringward_store_bytes{job="ringward", instance="a"}', values: 99x90}
      - {series: 'ringward_store_bytes{job="ringward", instance="b"}', values: 99x90}
      - {series: 'ringward_store_bytes{job="ringward", instance="c"}', values: 99x90}
      - {series: 'ringward_store_history_bytes{job="ringward", instance="a"}', values: 50x20 10x69}
      - {series: 'ringward_store_history_bytes{job="ringward", instance="b"}', values: 50x20 10x69}
      - {series: 'ringward_store_history_bytes{job="ringward", instance="c"}', values: 50x20 10x69}
      - {series: 'ringward_store_limit_bytes{job="ringward", instance="a"}', values: 100x90}
      - {series: 'ringward_store_limit_bytes{job="ringward", instance="b"}', values: 100x90}
      - {series: 'ringward_store_limit_bytes{job="ringward", instance="c"}', values: 100x90}
    promql_expr_test:
      - expr: &RingwardStoreFilling sum without (alertname, alertstate) (ALERTS{alertname="RingwardStoreFilling", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardStoreFilling
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="warning"}', value: 1}]

  - name: "RingwardOverloaded: a burst passes, and another service's refusals do not count"
    interval: 1m
    input_series:
      - {series: 'grpc_server_handled_total{job="ringward", instance="a", grpc_service="ringward.v1.CoordinatorService", grpc_code="ResourceExhausted"}', values: 0x10 500x9 560+60x69}
      - {series: 'grpc_server_handled_total{job="ringward", instance="b", grpc_service="ringward.v1.CoordinatorService", grpc_code="ResourceExhausted"}', values: 0x10 500x9 560+60x69}
      - {series: 'grpc_server_handled_total{job="ringward", instance="c", grpc_service="ringward.v1.CoordinatorService", grpc_code="ResourceExhausted"}', values: 0x10 500x9 560+60x69}
      - {series: 'grpc_server_handled_total{job="ringward", instance="a", grpc_service="other", grpc_code="ResourceExhausted"}', values: 0+600x90}
      - {series: 'grpc_server_handled_total{job="ringward", instance="b", grpc_service="other", grpc_code="ResourceExhausted"}', values: 0+600x90}
      - {series: 'grpc_server_handled_total{job="ringward", instance="c", grpc_service="other", grpc_code="ResourceExhausted"}', values: 0+600x90}
    promql_expr_test:
      - expr: &RingwardOverloaded sum without (alertname, alertstate) (ALERTS{alertname="RingwardOverloaded", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardOverloaded
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="warning"}', value: 1}]

  - name: "RingwardUnauthenticated: a stray call passes"
    interval: 1m
    input_series:
      - {series: 'ringward_unauthenticated_total{job="ringward", instance="a"}', values: 0+1x20 80+60x69}
      - {series: 'ringward_unauthenticated_total{job="ringward", instance="b"}', values: 0+1x20 80+60x69}
      - {series: 'ringward_unauthenticated_total{job="ringward", instance="c"}', values: 0+1x20 80+60x69}
    promql_expr_test:
      - expr: &RingwardUnauthenticated sum without (alertname, alertstate) (ALERTS{alertname="RingwardUnauthenticated", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardUnauthenticated
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="warning"}', value: 1}]

  - name: "RingwardPermissionDenied: a stray call passes"
    interval: 1m
    input_series:
      - {series: 'grpc_server_handled_total{job="ringward", instance="a", grpc_service="ringward.v1.CoordinatorService", grpc_code="PermissionDenied"}', values: 0+1x20 80+60x69}
      - {series: 'grpc_server_handled_total{job="ringward", instance="b", grpc_service="ringward.v1.CoordinatorService", grpc_code="PermissionDenied"}', values: 0+1x20 80+60x69}
      - {series: 'grpc_server_handled_total{job="ringward", instance="c", grpc_service="ringward.v1.CoordinatorService", grpc_code="PermissionDenied"}', values: 0+1x20 80+60x69}
    promql_expr_test:
      - expr: &RingwardPermissionDenied sum without (alertname, alertstate) (ALERTS{alertname="RingwardPermissionDenied", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardPermissionDenied
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", severity="warning"}', value: 1}]

  - name: "RingwardCertificateExpiring: b is renewed in time, and c has a week left at 21m"
    interval: 1m
    input_series:
      - {series: 'ringward_certificate_expiry_timestamp_seconds{job="ringward", instance="a"}', values: 9000000x90}
      - {series: 'ringward_certificate_expiry_timestamp_seconds{job="ringward", instance="b"}', values: 606060x20 9000000x69}
      - {series: 'ringward_certificate_expiry_timestamp_seconds{job="ringward", instance="c"}', values: 606060x90}
    promql_expr_test:
      - expr: &RingwardCertificateExpiring sum without (alertname, alertstate) (ALERTS{alertname="RingwardCertificateExpiring", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardCertificateExpiring
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", instance="c", severity="warning"}', value: 1}]

  - name: "RingwardReloadFailing: a file that is soon mended passes"
    interval: 1m
    input_series:
      - {series: 'ringward_reload_failing{job="ringward", instance="a", file="access file"}', values: 0x90}
      - {series: 'ringward_reload_failing{job="ringward", instance="b", file="access file"}', values: 0x17 1x2 0x69}
      - {series: 'ringward_reload_failing{job="ringward", instance="c", file="access file"}', values: 0x20 1x69}
    promql_expr_test:
      - expr: &RingwardReloadFailing sum without (alertname, alertstate) (ALERTS{alertname="RingwardReloadFailing", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardReloadFailing
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", instance="c", file="access file", severity="warning"}', value: 1}]

  - name: "RingwardNoNodeUp: an empty ring is quiet; c is cut off, and its old state counts for nothing"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_nodes{job="ringward", instance="a", ring="cache", state="up"}', values: 1x20 0x69}
      - {series: 'ringward_ring_nodes{job="ringward", instance="b", ring="cache", state="up"}', values: 1x20 0x69}
      - {series: 'ringward_ring_nodes{job="ringward", instance="c", ring="cache", state="up"}', values: 0x90}
      - {series: 'ringward_ring_nodes{job="ringward", instance="a", ring="cache", state="down"}', values: 3x90}
      - {series: 'ringward_ring_nodes{job="ringward", instance="b", ring="cache", state="down"}', values: 3x90}
      - {series: 'ringward_ring_nodes{job="ringward", instance="c", ring="cache", state="down"}', values: 3x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
      - {series: 'ringward_ring_nodes{job="ringward", instance="a", ring="empty", state="up"}', values: 0x90}
      - {series: 'ringward_ring_nodes{job="ringward", instance="a", ring="empty", state="down"}', values: 0x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="empty"}', values: 0x90}
    promql_expr_test:
      - expr: &RingwardNoNodeUp sum without (alertname, alertstate) (ALERTS{alertname="RingwardNoNodeUp", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardNoNodeUp
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="critical"}', value: 1}]

  - name: "RingwardMassFailure: c is cut off, and its old state counts for nothing"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_mass_failure{job="ringward", instance="a", ring="cache"}', values: 0x20 1x69}
      - {series: 'ringward_ring_mass_failure{job="ringward", instance="b", ring="cache"}', values: 0x20 1x69}
      - {series: 'ringward_ring_mass_failure{job="ringward", instance="c", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
    promql_expr_test:
      - expr: &RingwardMassFailure sum without (alertname, alertstate) (ALERTS{alertname="RingwardMassFailure", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardMassFailure
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="critical"}', value: 1}]

  - name: "RingwardNodesLapsed: c is cut off, and its old state counts for nothing"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_nodes_lapsed{job="ringward", instance="a", ring="cache"}', values: 0x20 2x69}
      - {series: 'ringward_ring_nodes_lapsed{job="ringward", instance="b", ring="cache"}', values: 0x20 2x69}
      - {series: 'ringward_ring_nodes_lapsed{job="ringward", instance="c", ring="cache"}', values: 2x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
    promql_expr_test:
      - expr: &RingwardNodesLapsed sum without (alertname, alertstate) (ALERTS{alertname="RingwardNodesLapsed", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardNodesLapsed
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="warning"}', value: 1}]

  - name: "RingwardShardsUnavailable: a frozen ring is another alert; c is cut off, and its old state counts for nothing"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_shards_unavailable{job="ringward", instance="a", ring="cache"}', values: 4x90}
      - {series: 'ringward_ring_shards_unavailable{job="ringward", instance="b", ring="cache"}', values: 4x90}
      - {series: 'ringward_ring_shards_unavailable{job="ringward", instance="c", ring="cache"}', values: 4x90}
      - {series: 'ringward_ring_frozen{job="ringward", instance="a", ring="cache"}', values: 1x20 0x69}
      - {series: 'ringward_ring_frozen{job="ringward", instance="b", ring="cache"}', values: 1x20 0x69}
      - {series: 'ringward_ring_frozen{job="ringward", instance="c", ring="cache"}', values: 0x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
    promql_expr_test:
      - expr: &RingwardShardsUnavailable sum without (alertname, alertstate) (ALERTS{alertname="RingwardShardsUnavailable", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardShardsUnavailable
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="critical"}', value: 1}]

  - name: "RingwardRingFrozen: c is cut off, and its old state counts for nothing"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_frozen{job="ringward", instance="a", ring="cache"}', values: 0x20 1x69}
      - {series: 'ringward_ring_frozen{job="ringward", instance="b", ring="cache"}', values: 0x20 1x69}
      - {series: 'ringward_ring_frozen{job="ringward", instance="c", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
    promql_expr_test:
      - expr: &RingwardRingFrozen sum without (alertname, alertstate) (ALERTS{alertname="RingwardRingFrozen", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardRingFrozen
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="critical"}', value: 1}]

  - name: "RingwardStepsStuck: c is cut off, and its old state counts for nothing"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_steps_stuck{job="ringward", instance="a", ring="cache"}', values: 0x20 3x69}
      - {series: 'ringward_ring_steps_stuck{job="ringward", instance="b", ring="cache"}', values: 0x20 3x69}
      - {series: 'ringward_ring_steps_stuck{job="ringward", instance="c", ring="cache"}', values: 3x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
    promql_expr_test:
      - expr: &RingwardStepsStuck sum without (alertname, alertstate) (ALERTS{alertname="RingwardStepsStuck", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardStepsStuck
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="warning"}', value: 1}]

  - name: "RingwardHandoffStalled: moves finish for 35m, unseen by c"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_steps_pending{job="ringward", instance="a", ring="cache"}', values: 8x90}
      - {series: 'ringward_ring_steps_pending{job="ringward", instance="b", ring="cache"}', values: 8x90}
      - {series: 'ringward_ring_steps_pending{job="ringward", instance="c", ring="cache"}', values: 8x90}
      - {series: 'ringward_ring_moves_total{job="ringward", instance="a", ring="cache"}', values: 0+1x35 35x54}
      - {series: 'ringward_ring_moves_total{job="ringward", instance="b", ring="cache"}', values: 0+1x35 35x54}
      - {series: 'ringward_ring_moves_total{job="ringward", instance="c", ring="cache"}', values: 0x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="a", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="b", ring="cache"}', values: 1x90}
      - {series: 'ringward_ring_age_seconds{job="ringward", instance="c", ring="cache"}', values: 100+60x90}
    promql_expr_test:
      - expr: &RingwardHandoffStalled sum without (alertname, alertstate) (ALERTS{alertname="RingwardHandoffStalled", alertstate="firing"})
        eval_time: 35m
        exp_samples: []
      - expr: *RingwardHandoffStalled
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="warning"}', value: 1}]

  - name: "RingwardLoadUneven: only the leader has the series, and a new leader does not restart the wait"
    interval: 1m
    input_series:
      - {series: 'ringward_ring_load_imbalance{job="ringward", instance="a", ring="cache"}', values: 1.1x20 2x53 stale}
      - {series: 'ringward_ring_load_imbalance{job="ringward", instance="b", ring="cache"}', values: _x75 2x15}
    promql_expr_test:
      - expr: &RingwardLoadUneven sum without (alertname, alertstate) (ALERTS{alertname="RingwardLoadUneven", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardLoadUneven
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="warning"}', value: 1}]

  - name: "RingwardClientsStale: a reconnection passes"
    interval: 1m
    input_series:
      - {series: 'ringward_client_ring_stale{job="ringward", instance="a", ring="cache"}', values: 0x19 1 0x69}
      - {series: 'ringward_client_ring_stale{job="ringward", instance="b", ring="cache"}', values: 0x20 1x69}
      - {series: 'ringward_client_ring_stale{job="ringward", instance="c", ring="cache"}', values: 0x20 1x69}
    promql_expr_test:
      - expr: &RingwardClientsStale sum without (alertname, alertstate) (ALERTS{alertname="RingwardClientsStale", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: *RingwardClientsStale
        eval_time: 80m
        exp_samples: [{labels: '{job="ringward", ring="cache", severity="warning"}', value: 1}]
