# Changes apply without a restart. See docs/ssh.md.
ssh_connector:
