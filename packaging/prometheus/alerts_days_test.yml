# As alerts_test.yml, for the rules that wait for days. Those are evaluated hourly, to be quick.
rule_files: [alerts.yml]
evaluation_interval: 1h

tests:
  - name: a table may be unproven until the next rotation
    interval: 4m
    input_series:
      - {series: 'tailrace_unproven_tables{instance="bad"}', values: 1x750}
      - {series: 'tailrace_unproven_tables{instance="rotated"}', values: 1x350 0x50 2x350}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 49h
        exp_samples: [{labels: '{alertname="TailraceTablesUnproven", instance="bad"}', value: 1}]

  - name: a proof grows old, but not by a chosen delay
    interval: 4m
    input_series:
      - {series: 'tailrace_last_proof_timestamp_seconds{instance="bad"}', values: 60x1200}
      - {series: 'tailrace_apply_delay_seconds{instance="bad"}', values: 0x1200}
      - {series: 'tailrace_last_proof_timestamp_seconds{instance="delayed"}', values: 60x1200}
      - {series: 'tailrace_apply_delay_seconds{instance="delayed"}', values: 86400x1200}
      - {series: 'tailrace_last_proof_timestamp_seconds{instance="adopted"}', values: 0x1200}
      - {series: 'tailrace_apply_delay_seconds{instance="adopted"}', values: 0x1200}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 75h
        exp_samples: [{labels: '{alertname="TailraceProofOld", instance="bad"}', value: 1}]
