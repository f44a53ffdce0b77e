apiVersion: apps/v1
kind: StatefulSet
metadata: {name: xagent}
spec:
  template:
    spec:
      containers:
        - name: connector
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 4Gi}
          volumeMounts: [{name: shm, mountPath: /dev/shm}]
      volumes:
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
