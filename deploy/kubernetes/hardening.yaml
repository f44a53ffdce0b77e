# What every pod has in common. The kind and name here are not used.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      automountServiceAccountToken: false
      # The services' links would be XAGENT_* variables, which are settings.
      enableServiceLinks: false
      # A drain takes up to 20 s, after the server's 5 s before it stops.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
