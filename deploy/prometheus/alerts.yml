# Alert rules for Prometheus. They expect the scrape jobs' names to start with xagent.
groups:
  - name: xagent
    rules:
      - alert: XAgentServiceDown
        expr: up{job=~"xagent.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer, or refuses the scrape's key"}
      - alert: XAgentDatabaseDown
        expr: xagent_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} cannot read its database"}
      - alert: XAgentConnectorDown
        expr: max by (connector) (xagent_connector_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No server has a link to {{ $labels.connector }}"}
      - alert: XAgentRepliesStuck
        expr: max(xagent_backlog{kind="pending_replies"}) > 0 unless sum(increase(xagent_deliveries_total{state="delivered"}[10m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Replies wait, and none has been delivered for 10 minutes"}
      - alert: XAgentModelFailing
        expr: sum(increase(xagent_turns_total{outcome="model_failed"}[15m])) / sum(increase(xagent_turns_total[15m])) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "More than a quarter of turns fail at the model"}
      - alert: XAgentChatNotReceiving
        expr: increase(xagent_chat_receives_total{outcome="failed"}[10m]) > 0 unless ignoring (outcome) increase(xagent_chat_receives_total{outcome="ok"}[10m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} cannot reach its chat platform"}
      - alert: XAgentConfigRefused
        expr: xagent_connector_config_ok == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refused its changed config, and would not start with it"}
