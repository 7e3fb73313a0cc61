groups:
  - name: inkbus
    rules:
      - alert: InkbusDown
        expr: up{job="inkbus"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See `systemctl status inkbus`."

      - alert: InkbusRestarting
        expr: changes(process_start_time_seconds{job="inkbus"}[30m]) >= 3
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting. See `journalctl -u inkbus`."

      - alert: InkbusUnwell
        expr: inkbus_problems > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a problem, which `inkbus status` names."

      - alert: InkbusFaults
        expr: increase(inkbus_errors_total{code=~"internal|storage|full"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused requests with `{{ $labels.code }}`."

      - alert: InkbusSlow
        expr: histogram_quantile(0.99, rate(inkbus_pen_up_seconds_bucket[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over 50 ms for one finished stroke in a hundred."

      - alert: InkbusBusy
        # A daemon fills its spare time with answers in mid-stroke, so being busy is not enough.
        expr: >-
          rate(inkbus_busy_seconds_total[5m]) > 0.8
          and rate(inkbus_coalesced_events_total[5m]) > 0.4 * rate(inkbus_event_seconds_count[5m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is so busy that it skips over 40% of its answers. Add a daemon."

      - alert: InkbusNearlyFull
        expr: inkbus_canvases / inkbus_canvas_limit > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds over 90% of `max_canvases`."

      - alert: InkbusDroppingReplies
        expr: rate(inkbus_dropped_replies_total[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A client of {{ $labels.instance }} does not read its replies."

      - alert: InkbusRefusingKeys
        expr: increase(inkbus_refused_connections_total[15m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Clients keep trying {{ $labels.instance }} with keys that it does not allow."

      - alert: InkbusNearMemoryCap
        # 80% of the unit's MemoryMax.
        expr: process_resident_memory_bytes + inkbus_search_memory_bytes > 0.8 * 2^31
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its memory cap."
