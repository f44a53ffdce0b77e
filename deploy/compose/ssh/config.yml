# Changes apply without a restart. See docs/ssh.md.
# Private keys go in keys/, beside this file, with mode 0600 and the owner 65532.
ssh_connector:
  targets:
    # - resource_key: web1
    #   label: Web 1
    #   host: web1.example.com
    #   remote_username: deploy
    #   private_key: web1
    #   access: {tokens: [{principal: operator, token_hash: "sha256:…"}]}
