apiVersion: apps/v1
kind: Deployment
metadata: {name: privacy}
spec:
  replicas: 2
  selector:
    matchLabels: {dataprism/role: privacy}
  template:
    metadata:
      labels: {dataprism/role: privacy}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {dataprism/role: privacy}
      containers:
        - name: privacy
          image: dataprism-privacy
          args: [serve, privacy, --config, /config/config.yaml]
          ports:
            - {name: service, containerPort: 8443}
            - {name: ops, containerPort: 9090}
          startupProbe: {httpGet: {path: /healthz, port: ops}, periodSeconds: 2, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: ops}, timeoutSeconds: 5}
          readinessProbe: {httpGet: {path: /readyz, port: ops}, periodSeconds: 2, timeoutSeconds: 5}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: catalog, mountPath: /catalog, readOnly: true}
            - {name: policy, mountPath: /policy, readOnly: true}
      volumes:
        - {name: config, configMap: {name: privacy}}
        - {name: secrets, secret: {secretName: privacy, defaultMode: 288}} # 0440
        - {name: catalog, configMap: {name: catalog}}
        - {name: policy, configMap: {name: policy}}
---
apiVersion: v1
kind: Service
metadata: {name: privacy}
spec:
  clusterIP: None
  selector: {dataprism/role: privacy}
  ports: [{name: service, port: 8443}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: privacy}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {dataprism/role: privacy}
