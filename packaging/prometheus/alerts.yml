# Alert rules for followers scraped under the job name "tailrace". The thresholds suit a writer
# that closes a link every five minutes; scale them with its --rollover-window.
groups:
  - name: tailrace
    rules:
      - alert: TailraceDown
        expr: up{job="tailrace"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Read its log. After exit 2, 3 or 4, systemd leaves it stopped.

      - alert: TailraceHalted
        expr: tailrace_state{state=~"gap|diverged"} == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot go on: {{ $labels.state }}"
          description: The standby stays at its last commit. See the runbook.

      # Only a follower with --heal stays up to report this; any other exits.
      - alert: TailraceBlocked
        expr: tailrace_state{state="blocked"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} waits for a full to heal from"
          description: tailrace status names the table. Make the writer rotate, or wait until it does.

      - alert: TailraceLagging
        expr: tailrace_lag_seconds - tailrace_apply_delay_seconds > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is {{ $value | humanizeDuration }} later than it should be"
          description: Links are waiting. Look for locks or load on the target.

      # Lag is unknown (NaN) while the store is unreachable, so TailraceLagging cannot fire.
      - alert: TailraceTicksFailing
        expr: |
          sum without (kind) (increase(tailrace_errors_total[15m])) > 0
          unless time() - tailrace_last_success_timestamp_seconds < 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} meets errors and has no recent good tick"
          description: Its log names the fault. tailrace check tries the store and the target.

      # Retries hide a failing store from every other rule, until it is too bad for them to cope.
      - alert: TailraceStoreFlaky
        expr: |
          increase(tailrace_store_retries_total[30m]) > 10
          and increase(tailrace_store_retries_total[30m])
            > 0.1 * sum without (code) (increase(tailrace_store_requests_total[30m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has to repeat more than one store request in ten"
          description: tailrace_store_requests_total shows the answers. Check the store and any proxy.

      - alert: TailraceWriterSilent
        expr: time() - (tailrace_writer_heartbeat_timestamp_seconds > 0) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The writer behind {{ $labels.instance }} has been silent for {{ $value | humanizeDuration }}"
          description: The standby looks caught up but gets no changes. Check sluice's backup stream.

      - alert: TailracePruneMarginLow
        expr: tailrace_prune_margin_links < 3 and tailrace_pending_links > 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is close to the oldest link kept"
          description: The next prune may remove links that it still needs. Keep more, or catch up.

      # These two suit a writer that rotates daily; scale them with its --retain-rotate-at.
      - alert: TailraceTablesUnproven
        expr: tailrace_unproven_tables > 0
        for: 2d
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has had unproven tables for two days"
          description: tailrace status lists them. Only a rotated full proves them; check that the writer rotates.

      - alert: TailraceProofOld
        expr: time() - (tailrace_last_proof_timestamp_seconds > 0) - tailrace_apply_delay_seconds > 3 * 86400
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} was last proven {{ $value | humanizeDuration }} ago"
          description: The writer does not rotate, or the follower's log says why a full could not be used.

      - alert: TailraceRowsRepaired
        expr: increase(tailrace_rows_repaired_total[1h]) > 0
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} has repaired rows from a full"
          description: Its log names the table. With no migration behind it, look for a writer to the standby.
