apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [postgres.yaml]
configMapGenerator:
  - {name: xagent-postgres, files: [pg_hba.conf]}
labels:
  - pairs: {app.kubernetes.io/name: xagent-postgres, app.kubernetes.io/component: postgres}
    includeSelectors: true
