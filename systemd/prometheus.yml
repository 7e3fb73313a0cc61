global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: inkbus
    static_configs:
      # Each daemon's `metrics` address.
      - targets: ["127.0.0.1:9345"]
  - job_name: inkbus-web
    static_configs:
      # Each gateway's --metrics address.
      - targets: ["127.0.0.1:9346"]
