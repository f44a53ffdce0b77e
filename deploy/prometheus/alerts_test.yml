# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy fleet, in which one replica has lost a link and a few things fail
    interval: 1m
    input_series:
      - {series: 'up{job="xagent-server",instance="a"}', values: 1x30}
      - {series: 'up{job="other",instance="x"}', values: 0x30}
      - {series: 'xagent_database_up{instance="a"}', values: 1x30}
      - {series: 'xagent_connector_up{instance="a",connector="resource.ssh"}', values: 1x30}
      - {series: 'xagent_connector_up{instance="b",connector="resource.ssh"}', values: 0x30}
      - {series: 'xagent_backlog{kind="pending_replies"}', values: 3x30}
      - {series: 'xagent_deliveries_total{state="delivered"}', values: 0+5x30}
      - {series: 'xagent_turns_total{outcome="model_failed"}', values: 0+1x30}
      - {series: 'xagent_turns_total{outcome="answered"}', values: 0+9x30}
      - {series: 'xagent_chat_receives_total{instance="t",outcome="failed"}', values: 0+1x30}
      - {series: 'xagent_chat_receives_total{instance="t",outcome="ok"}', values: 0+2x30}
      - {series: 'xagent_connector_config_ok{instance="t"}', values: 1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
  - name: everything is broken
    interval: 1m
    input_series:
      - {series: 'up{job="xagent-server",instance="a"}', values: 0x30}
      - {series: 'xagent_database_up{instance="b"}', values: 0x30}
      - {series: 'xagent_connector_up{instance="b",connector="resource.ssh"}', values: 0x30}
      - {series: 'xagent_backlog{kind="pending_replies"}', values: 3x30}
      - {series: 'xagent_turns_total{outcome="model_failed"}', values: 0+1x30}
      - {series: 'xagent_chat_receives_total{instance="t",outcome="failed"}', values: 0+1x30}
      - {series: 'xagent_connector_config_ok{instance="t"}', values: 0x30}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 30m
        exp_samples: [{labels: "{}", value: 7}]
