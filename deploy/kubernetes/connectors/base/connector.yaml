# A connector runs as one instance, and a StatefulSet never starts the next before the last has ended.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: xagent}
spec:
  serviceName: xagent
  replicas: 1
  template:
    spec:
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}
      containers:
        - name: connector
          env:
            - {name: XAGENT_API_KEY_FILE, value: /run/xagent/api.key}
            - {name: XAGENT_TLS_CERT_FILE, value: /run/xagent-tls/tls.crt}
            - {name: XAGENT_TLS_KEY_FILE, value: /run/xagent-tls/tls.key}
          livenessProbe: {tcpSocket: {port: http}, initialDelaySeconds: 10}
          readinessProbe: {periodSeconds: 5, timeoutSeconds: 6}
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: state, mountPath: /data}
            - {name: config, mountPath: /etc/xagent, readOnly: true}
            - {name: tls, mountPath: /run/xagent-tls, readOnly: true}
            - {name: api-key, mountPath: /run/xagent, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: xagent}}
        - {name: api-key, secret: {secretName: xagent-connector-keys}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: xagent}
