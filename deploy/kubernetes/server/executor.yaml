apiVersion: apps/v1
kind: Deployment
metadata: {name: xagent-executor}
spec:
  replicas: 2
  # A release does not migrate the database while an older Executor is connected, so a rolling update would never end.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/component: executor}
  template:
    metadata:
      labels: {app.kubernetes.io/name: xagent-executor, app.kubernetes.io/component: executor}
    spec:
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: executor}
      containers:
        - name: executor
          image: xagent-server
          args: [executor, --addr, ":18890"]
          env:
            - {name: XAGENT_DATABASE_URL, valueFrom: {secretKeyRef: {name: xagent, key: database-url}}}
            - {name: XAGENT_SECRET_KEY, valueFrom: {secretKeyRef: {name: xagent, key: secret-key}}}
            - {name: XAGENT_RPC_TOKEN, valueFrom: {secretKeyRef: {name: xagent, key: rpc-token}}}
            - {name: XAGENT_TLS_CERT_FILE, value: /run/xagent-tls/tls.crt}
            - {name: XAGENT_TLS_KEY_FILE, value: /run/xagent-tls/tls.key}
            # Connectors' certificates are checked against this folder, beside the public authorities.
            - {name: SSL_CERT_DIR, value: /run/xagent-ca}
          ports: [{name: grpc, containerPort: 18890}]
          startupProbe: {tcpSocket: {port: grpc}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {tcpSocket: {port: grpc}}
          livenessProbe: {tcpSocket: {port: grpc}}
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /etc/xagent, readOnly: true}
            - {name: tls, mountPath: /run/xagent-tls, readOnly: true}
            - {name: ca, mountPath: /run/xagent-ca, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: xagent-server}}
        - {name: tls, secret: {secretName: xagent-tls-executor}}
        - {name: ca, secret: {secretName: xagent-tls-executor, items: [{key: ca.crt, path: ca.crt}]}}
        - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: xagent-executor}
spec:
  selector: {app.kubernetes.io/component: executor}
  ports: [{name: grpc, port: 18890, targetPort: grpc}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: xagent-executor}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: executor}
