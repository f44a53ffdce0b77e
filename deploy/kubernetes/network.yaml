# Nothing reaches a pod of xAgent unless a policy below allows it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: xagent-deny}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: xagent}
  policyTypes: [Ingress]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: xagent-server}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: server}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {xagent/ingress: "true"}
        - namespaceSelector:
            matchLabels: {xagent/monitoring: "true"}
      ports: [{port: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: xagent-rpc}
spec:
  podSelector:
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [planner, executor]}]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: server}
      ports: [{port: grpc}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: xagent-connectors}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: connector}
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [server, executor]}]
        - namespaceSelector:
            matchLabels: {xagent/monitoring: "true"}
      ports: [{port: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: xagent-postgres}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: postgres}
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [server, executor]}]
      ports: [{port: postgres}]
---
# The browser runs strangers' pages, so it reaches only DNS and public addresses. Add what allow_hosts names.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: xagent-browser}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: xagent-browser}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]}
        - ipBlock: {cidr: "2000::/3"}
