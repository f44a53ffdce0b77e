# For the servers and the Executors. The other settings are in docs/server.md.
server:
  planner_addr: xagent-planner:18889
  executor_addr: xagent-executor:18890
  # public_url: https://xagent.example.com
  # trust_proxy: true
  connectors:
    - {url: "http://xagent-database:19094", api_key_file: /run/xagent/database}
    - {url: "http://xagent-ssh:19095", api_key_file: /run/xagent/ssh}
    - {url: "http://xagent-browser:19093", api_key_file: /run/xagent/browser}
    - {url: "http://xagent-telegram:19091", api_key_file: /run/xagent/telegram}
    - {url: "http://xagent-feishu:19092", api_key_file: /run/xagent/feishu}
    - {url: "http://xagent-weixin:19090", api_key_file: /run/xagent/weixin}
