# For the servers and the Executors. The other settings are in docs/server.md.
server:
  planner_addr: tls://xagent-planner:18889
  executor_addr: tls://xagent-executor:18890
  # public_url: https://xagent.example.com
  # trust_proxy: true
  connectors:
    # BEGIN kubernetes-registrations (make generate)
    - {url: "https://xagent-database:19094", api_key_file: /run/xagent/database}
    - {url: "https://xagent-ssh:19095", api_key_file: /run/xagent/ssh}
    - {url: "https://xagent-browser:19093", api_key_file: /run/xagent/browser}
    - {url: "https://xagent-telegram:19091", api_key_file: /run/xagent/telegram}
    - {url: "https://xagent-feishu:19092", api_key_file: /run/xagent/feishu}
    - {url: "https://xagent-weixin:19090", api_key_file: /run/xagent/weixin}
    # END
