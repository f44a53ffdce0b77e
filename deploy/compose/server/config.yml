# The server registers these at each start. Its other settings are in docs/server.md.
server:
  connectors:
    # BEGIN compose-registrations (make generate)
    - {url: "http://database:19094", api_key_file: /data/connectors/database.key}
    - {url: "http://ssh:19095", api_key_file: /data/connectors/ssh.key}
    - {url: "http://browser:19093", api_key_file: /data/connectors/browser.key}
    - {url: "http://telegram:19091", api_key_file: /data/connectors/telegram.key}
    - {url: "http://feishu:19092", api_key_file: /data/connectors/feishu.key}
    - {url: "http://weixin:19090", api_key_file: /data/connectors/weixin.key}
    # END
