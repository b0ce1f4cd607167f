apiVersion: apps/v1
kind: StatefulSet
metadata: {name: reident}
spec:
  replicas: 1
  serviceName: reident
  selector:
    matchLabels: {dataprism/role: reident}
  template:
    metadata:
      labels: {dataprism/role: reident}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: reident
          image: dataprism-reident
          args: [serve, --config, /config/config.yaml]
          ports:
            - {name: service, containerPort: 8443}
            - {name: ops, containerPort: 9090}
          startupProbe: {httpGet: {path: /healthz, port: ops}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: ops}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: ops}, periodSeconds: 2, timeoutSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: journal, mountPath: /journal}
      volumes:
        - {name: config, configMap: {name: reident}}
        - {name: secrets, secret: {secretName: reident, defaultMode: 288}} # 0440
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
    - metadata: {name: journal} # what a restore replays, so not on the store's disk
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: reident}
spec:
  selector: {dataprism/role: reident}
  ports: [{name: service, port: 8443}]
