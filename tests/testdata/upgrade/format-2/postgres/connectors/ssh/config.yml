ssh_connector:
  api_key: throw-away-ssh-key
  targets:
    - resource_key: web1
      label: Web 1
      host: 127.0.0.1
      port: ${SSH_PORT}
      remote_username: ${SSH_USER}
      private_key: web1
      access:
        tokens:
          - principal: operator
            token_hash: sha256:6cafecb670c42c142ea95b54ffe9cd273eb86c9222ba27e6e23e40e942351f43
