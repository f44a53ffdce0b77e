# What the connectors share. Each one's folder adds its name, image, port, key, certificate and config.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [connector.yaml]
labels:
  - pairs: {app.kubernetes.io/component: connector}
    includeSelectors: true
