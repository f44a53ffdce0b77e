# A Secret's files belong to root, and fsGroup makes them readable by the group, which the connector
# refuses for a private key. So they are copied at the pod's start, and a new key needs a restart.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: xagent}
spec:
  template:
    spec:
      initContainers:
        - name: keys
          image: busybox:1.37
          command: [sh, -ec, 'for key in /secret/*; do [ ! -f "$key" ] || install -m 600 "$key" /keys/; done']
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: secret-keys, mountPath: /secret, readOnly: true}
            - {name: keys, mountPath: /keys}
      containers:
        - name: connector
          volumeMounts: [{name: keys, mountPath: /etc/xagent/keys, readOnly: true}]
      volumes:
        - {name: secret-keys, secret: {secretName: xagent-ssh-keys, optional: true}}
        - {name: keys, emptyDir: {medium: Memory, sizeLimit: 8Mi}}
