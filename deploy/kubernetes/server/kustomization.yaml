apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [server.yaml, planner.yaml, executor.yaml]
# The name has the content's hash, so a change rolls the pods.
configMapGenerator:
  - name: xagent-server
    files: [config.yml]
images:
  # BEGIN kubernetes-server-image (make generate)
  - {name: xagent-server, newTag: 0.2.0}
  # END
