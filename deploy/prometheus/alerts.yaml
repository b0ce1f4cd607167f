# Example alerts. They assume that every service's /metrics is scraped under the job "dataprism".
groups:
  - name: dataprism
    rules:
      - alert: DataPrismServiceDown
        expr: up{job="dataprism"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: A service is down. If it is audit or reident, calls go on only until its queue is full.
      - alert: DataPrismCallsFailing
        expr: sum(rate(dataprism_gateway_calls_total{code=~".*UNAVAILABLE"}[5m])) / sum(rate(dataprism_gateway_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Calls cannot be counted, recorded or completed. Run dataprism doctor.
      - alert: DataPrismAuditIncident
        expr: increase(dataprism_audit_incidents_total[15m]) > 0 or (dataprism_audit_incidents_total unless dataprism_audit_incidents_total offset 15m)
        labels: {severity: page}
        annotations:
          summary: The log has recorded a gap, a fork, junk, a torn write or a lost queue. Run dataprism audit verify.
      - alert: DataPrismWitnessRefusing
        expr: dataprism_audit_witness_refusing > 0
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.witness }} has seen records that the log does not hold, and cosigns nothing. Run dataprism doctor."
      - alert: DataPrismWitnessEvent
        expr: increase(dataprism_witness_events_total[15m]) > 0 or (dataprism_witness_events_total > 0 unless dataprism_witness_events_total offset 15m)
        labels: {severity: page}
        annotations:
          summary: "For the security team: the witness reports {{ $labels.event }}. Its log says what that means."
      - alert: DataPrismQueueLoss
        expr: dataprism_audit_loss_notice > 0
        labels: {severity: page}
        annotations:
          summary: "The bus lost audit records or entries of the reverse index ({{ $labels.code }}). Run dataprism doctor."
      - alert: DataPrismStateLost
        expr: dataprism_privacy_state_lost > 0
        labels: {severity: page}
        annotations:
          summary: The bus has lost pauses, scopes or budgets, so every call is refused. Run dataprism recover.
      - alert: DataPrismScopeDamaged
        expr: dataprism_privacy_damaged_scopes > 0
        labels: {severity: page}
        annotations:
          summary: The state of some scopes is damaged, so their calls are refused. Run dataprism recover.
      - alert: DataPrismStateNotVouchedFor
        expr: dataprism_privacy_state_generation == 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: A replica of privacy cannot start, because audit or the bus does not answer it. Its /readyz says why.
      - alert: DataPrismSourceRefused
        expr: sum by (source, reason) (increase(dataprism_privacy_sources_refused_total{reason=~"VALIDATION_FAILED|UNCLASSIFIED_FIELD"}[15m])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.source }} no longer fits its catalogue. Privacy's log names the field."
      - alert: DataPrismCatalogueDrift
        expr: increase(dataprism_privacy_unclassified_total[15m]) > 0 or (dataprism_privacy_unclassified_total unless dataprism_privacy_unclassified_total offset 15m)
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.source }} sends something unclassified at {{ $labels.field }}. Run dataprism catalog drift."
      - alert: DataPrismSourceFailing
        expr: sum by (source) (rate(dataprism_orchestrator_fetches_total{status=~"FAILED|TIMED_OUT|CIRCUIT_OPEN"}[5m])) / sum by (source) (rate(dataprism_orchestrator_fetches_total[5m])) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Most fetches from {{ $labels.source }} fail."
      - alert: DataPrismOverloaded
        expr: rate(dataprism_gateway_requests_rejected_total{code="OVERLOADED"}[5m]) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: A gateway is shedding calls. The OVERLOADED audit records say whose. Add replicas, or look for a slow source.
      - alert: DataPrismReloadFailed
        expr: dataprism_reload_failed == 1
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The changed {{ $labels.what }} is not in force, and the service would not start with it."
      - alert: DataPrismSharedTag
        expr: increase(dataprism_reident_feed_total{kind="shared_tag"}[1h]) > 0
        labels: {severity: ticket}
        annotations:
          summary: Two subjects of one scope have the same tag. A model cannot tell them apart, and neither can be reversed.
      - alert: DataPrismIndexBatchesAside
        expr: dataprism_reident_batches_aside > 0
        labels: {severity: page}
        annotations:
          summary: Reident has no key for some batches of the reverse index, so their pseudonyms cannot be reversed. Run dataprism doctor.
      - alert: DataPrismWebhookLost
        expr: increase(dataprism_reident_webhooks_total{outcome=~"failed|dropped"}[1h]) > 0
        labels: {severity: ticket}
        annotations:
          summary: Approvers were not told of a request or a call. It still waits in the console.
      - alert: DataPrismBusDiskLow
        expr: dataprism_bus_free_bytes < 256 * 1024 * 1024
        for: 1m
        labels: {severity: page}
        annotations:
          summary: The bus's disk is nearly full. The bus stops serving when less than 1 MiB is free.
      - alert: DataPrismBusStoreFailing
        expr: increase(dataprism_bus_store_failures_total[15m]) > 0
        labels: {severity: ticket}
        annotations:
          summary: The bus could not write to its store, and stopped NATS. Its log says why.
      - alert: DataPrismBusStoreDamaged
        expr: dataprism_bus_damaged_files > 0
        labels: {severity: page}
        annotations:
          summary: The bus found damaged or missing messages in its store. Its log names the files.
      - alert: DataPrismCertificateExpiring
        expr: dataprism_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: ticket}
        annotations:
          summary: A service's certificate expires within two weeks.
