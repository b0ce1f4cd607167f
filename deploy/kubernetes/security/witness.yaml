apiVersion: apps/v1
kind: StatefulSet
metadata: {name: witness}
spec:
  replicas: 1
  serviceName: witness
  selector:
    matchLabels: {dataprism/role: witness}
  template:
    metadata:
      labels: {dataprism/role: witness}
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
        - name: witness
          image: dataprism-reident
          args: [witness, --config, /config/config.yaml]
          ports:
            - {name: service, containerPort: 8443}
            - {name: ops, containerPort: 9090}
          startupProbe: {httpGet: {path: /healthz, port: ops}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: ops}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: ops}, periodSeconds: 2, timeoutSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: state, mountPath: /state}
      volumes:
        - {name: config, configMap: {name: witness}}
        - {name: secrets, secret: {secretName: witness, defaultMode: 288}} # 0440
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: witness}
spec:
  selector: {dataprism/role: witness}
  ports: [{name: service, port: 8443}]
