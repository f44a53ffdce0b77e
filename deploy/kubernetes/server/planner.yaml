apiVersion: apps/v1
kind: Deployment
metadata: {name: xagent-planner}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: planner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: xagent-planner, app.kubernetes.io/component: planner}
    spec:
      securityContext: {runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: planner}
      containers:
        - name: planner
          image: xagent-server
          args: [planner, --addr, ":18889"]
          env:
            - {name: XAGENT_RPC_TOKEN, valueFrom: {secretKeyRef: {name: xagent, key: rpc-token}}}
            - {name: XAGENT_TLS_CERT_FILE, value: /run/xagent-tls/tls.crt}
            - {name: XAGENT_TLS_KEY_FILE, value: /run/xagent-tls/tls.key}
          ports: [{name: grpc, containerPort: 18889}]
          startupProbe: {tcpSocket: {port: grpc}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {tcpSocket: {port: grpc}}
          livenessProbe: {tcpSocket: {port: grpc}}
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tls, mountPath: /run/xagent-tls, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: xagent-tls-planner}}
---
apiVersion: v1
kind: Service
metadata: {name: xagent-planner}
spec:
  selector: {app.kubernetes.io/component: planner}
  ports: [{name: grpc, port: 18889, targetPort: grpc}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: xagent-planner}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/component: planner}
