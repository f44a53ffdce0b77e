# One instance, with no failover.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: xagent-postgres}
spec:
  serviceName: xagent-postgres
  replicas: 1
  template:
    spec:
      securityContext: {runAsUser: 70, runAsGroup: 70, fsGroup: 70}
      containers:
        - name: postgres
          image: postgres:17-alpine
          env:
            - {name: POSTGRES_USER, value: xagent}
            - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: xagent, key: postgres-password}}}
            - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
          args:
            # Each server or Executor opens up to 27 connections. This leaves room for more replicas.
            - --max_connections=200
            - --ssl=on
            - --ssl_cert_file=/run/xagent-tls/tls.crt
            - --ssl_key_file=/run/xagent-tls/tls.key
            - --hba_file=/etc/xagent/pg_hba.conf
          ports: [{name: postgres, containerPort: 5432}]
          readinessProbe:
            exec: {command: [pg_isready, --host, 127.0.0.1, --username, xagent]}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: config, mountPath: /etc/xagent, readOnly: true}
            - {name: tls, mountPath: /run/xagent-tls, readOnly: true}
            - {name: run, mountPath: /var/run/postgresql}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: xagent-postgres}}
        # PostgreSQL refuses a key that others can read. The mode is 0440, for root and the fsGroup.
        - {name: tls, secret: {secretName: xagent-tls-postgres, defaultMode: 288}}
        - {name: run, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 20Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: xagent-postgres}
spec:
  ports: [{name: postgres, port: 5432, targetPort: postgres}]
