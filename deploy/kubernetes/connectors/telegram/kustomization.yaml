# Written by make generate, from services/connectors.yml. Each other .yaml file in this folder becomes a patch.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -telegram
labels:
  - pairs: {app.kubernetes.io/name: xagent-telegram}
    includeSelectors: true
configMapGenerator:
  - {name: xagent, files: [config.yml], options: {disableNameSuffixHash: true}}
patches:
  - patch: |
      apiVersion: v1
      kind: Service
      metadata: {name: xagent}
      spec:
        ports: [{name: http, port: 19091, targetPort: http, appProtocol: https}]
  - patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: xagent}
      spec:
        template:
          spec:
            containers:
              - name: connector
                image: xagent-telegram:0.2.0
                ports: [{name: http, containerPort: 19091}]
                readinessProbe: {exec: {command: [xagent-telegram-connector, healthcheck]}}
            volumes:
              - {name: api-key, secret: {items: [{key: telegram, path: api.key}]}}
              - {name: tls, secret: {secretName: xagent-tls-telegram}}
