# Two each of the server, the Planner and the Executor, PostgreSQL and the connectors: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: xagent
labels:
  - pairs: {app.kubernetes.io/part-of: xagent}
    includeSelectors: true
resources:
  - network.yaml
  - postgres
  - server
  # BEGIN kubernetes-resources (make generate)
  - connectors/database
  - connectors/ssh
  - connectors/browser
  - connectors/telegram
  - connectors/feishu
  - connectors/weixin
  # END
patches:
  - path: hardening.yaml
    target: {kind: (Deployment|StatefulSet)}
