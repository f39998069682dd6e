# In each test the instance "bad" must fire the alert and the others must not.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a restart is forgiven, a lasting outage is not
    interval: 1m
    input_series:
      - {series: 'up{job="tailrace", instance="bad"}', values: 0x10}
      - {series: 'up{job="tailrace", instance="restarted"}', values: 1x7 0x2}
      - {series: 'up{job="other", instance="unrelated"}', values: 0x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="TailraceDown", instance="bad"}', value: 1}]

  - name: a gap fires at once
    interval: 1m
    input_series:
      - {series: 'tailrace_state{state="gap", instance="bad"}', values: 0 1}
      - {series: 'tailrace_state{state="gap", instance="good"}', values: 0 0}
      - {series: 'tailrace_state{state="behind", instance="good"}', values: 1 1}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{labels: '{alertname="TailraceHalted", instance="bad"}', value: 1}]

  - name: a chosen delay is not lag
    interval: 1m
    input_series:
      - {series: 'tailrace_lag_seconds{instance="bad"}', values: 1200x10}
      - {series: 'tailrace_apply_delay_seconds{instance="bad"}', values: 0x10}
      - {series: 'tailrace_lag_seconds{instance="delayed"}', values: 3700x10}
      - {series: 'tailrace_apply_delay_seconds{instance="delayed"}', values: 3600x10}
    alert_rule_test:
      - alertname: TailraceLagging
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: bad, severity: warning}
            exp_annotations:
              summary: bad is 20m 0s later than it should be
              description: Links are waiting. Look for locks or load on the target.

  - name: errors matter only without good ticks between them
    interval: 1m
    input_series:
      - {series: 'tailrace_errors_total{kind="transient", instance="bad"}', values: 0+1x30}
      - {series: 'tailrace_last_success_timestamp_seconds{instance="bad"}', values: 60x30}
      - {series: 'tailrace_errors_total{kind="transient", instance="flaky"}', values: 0+1x30}
      - {series: 'tailrace_last_success_timestamp_seconds{instance="flaky"}', values: 0+60x30}
      - {series: 'tailrace_errors_total{kind="transient", instance="seeding"}', values: 0x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: '{alertname="TailraceTicksFailing", instance="bad"}', value: 1}]

  - name: retries count against the requests made
    interval: 1m
    input_series:
      - {series: 'tailrace_store_retries_total{instance="bad"}', values: 0+2x60}
      - {series: 'tailrace_store_requests_total{code="304", instance="bad"}', values: 0+4x60}
      - {series: 'tailrace_store_requests_total{code="503", instance="bad"}', values: 0+2x60}
      - {series: 'tailrace_store_retries_total{instance="busy"}', values: 0+2x60}
      - {series: 'tailrace_store_requests_total{code="200", instance="busy"}', values: 0+500x60}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: '{alertname="TailraceStoreFlaky", instance="bad"}', value: 1}]

  - name: a heartbeat that stands still is a dead writer
    interval: 1m
    input_series:
      - {series: 'tailrace_writer_heartbeat_timestamp_seconds{instance="bad"}', values: 60x40}
      - {series: 'tailrace_writer_heartbeat_timestamp_seconds{instance="good"}', values: 0+60x40}
      - {series: 'tailrace_writer_heartbeat_timestamp_seconds{instance="none"}', values: 0x40}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="TailraceWriterSilent", instance="bad"}', value: 1}]

  - name: a short chain is no risk to a follower at its end
    interval: 1m
    input_series:
      - {series: 'tailrace_prune_margin_links{instance="bad"}', values: 1x20}
      - {series: 'tailrace_pending_links{instance="bad"}', values: 40x20}
      - {series: 'tailrace_prune_margin_links{instance="new"}', values: 1x20}
      - {series: 'tailrace_pending_links{instance="new"}', values: 0x20}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{alertname="TailracePruneMarginLow", instance="bad"}', value: 1}]

  - name: a short wait for a full is forgiven
    interval: 1m
    input_series:
      - {series: 'tailrace_state{state="blocked", instance="bad"}', values: 1x20}
      - {series: 'tailrace_state{state="blocked", instance="healed"}', values: 1x10 0x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples: [{labels: '{alertname="TailraceBlocked", instance="bad"}', value: 1}]

  - name: a repair is told for an hour
    interval: 1m
    input_series:
      - {series: 'tailrace_rows_repaired_total{instance="bad"}', values: 0x80 100x10}
      - {series: 'tailrace_rows_repaired_total{instance="earlier"}', values: 0x10 100x80}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples: [{labels: '{alertname="TailraceRowsRepaired", instance="bad"}', value: 1}]
