# The connectors that this repository builds and ships. After a change, run `make generate`.
# docs/releases.md explains the fields, and what else a new connector needs.
# Start each entry with "- name: ", because the Makefile reads those lines.

- name: database
  port: 19094
  config_root: database_connector
  page: docs/database.md
  reloads: true

- name: ssh
  port: 19095
  config_root: ssh_connector
  page: docs/ssh.md
  reloads: true
  key_folder: true

- name: browser
  port: 19093
  config_root: browser_connector
  page: docs/browser.md
  reloads: true
  extension: true
  # It runs strangers' pages.
  own_network: true
  # Chromium compiles JavaScript, and builds its own sandbox from namespaces and filters.
  loose_unit: true
  shared_memory: 1gb
  packages: [chromium, fonts-liberation, fonts-wqy-microhei]
  # A container's default seccomp profile forbids the namespaces of Chromium's sandbox.
  image_env: [XAGENT_NO_SANDBOX=true]

- name: telegram
  port: 19091
  config_root: telegram_connector
  page: docs/telegram.md

- name: feishu
  port: 19092
  config_root: feishu_connector
  page: docs/feishu.md

- name: weixin
  alias: wechat
  port: 19090
  config_root: wechat_connector
  page: docs/wechat.md
