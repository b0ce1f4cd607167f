apiVersion: apps/v1
kind: StatefulSet
metadata: {name: audit}
spec:
  replicas: 1
  serviceName: audit
  selector:
    matchLabels: {dataprism/role: audit}
  template:
    metadata:
      labels: {dataprism/role: audit}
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
        - name: audit
          image: dataprism-audit
          args: [serve, audit, --config, /config/config.yaml]
          ports:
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
      volumes:
        - {name: config, configMap: {name: audit}}
        - {name: secrets, secret: {secretName: audit, defaultMode: 288}} # 0440
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 50Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: audit}
spec:
  clusterIP: None
  selector: {dataprism/role: audit}
  ports: [{name: ops, port: 9090}]
