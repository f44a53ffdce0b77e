# Changes apply without a restart. See docs/browser.md.
browser_connector:
  allow_hosts: []
