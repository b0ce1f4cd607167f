apiVersion: apps/v1
kind: Deployment
metadata: {name: orchestrator}
spec:
  replicas: 2
  selector:
    matchLabels: {dataprism/role: orchestrator}
  template:
    metadata:
      labels: {dataprism/role: orchestrator}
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
            matchLabels: {dataprism/role: orchestrator}
      containers:
        - name: orchestrator
          image: dataprism-orchestrator
          args: [serve, orchestrator, --config, /config/config.yaml]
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
      volumes:
        - {name: config, configMap: {name: orchestrator}}
        - {name: secrets, secret: {secretName: orchestrator, defaultMode: 288}} # 0440
        - {name: catalog, configMap: {name: catalog}}
---
apiVersion: v1
kind: Service
metadata: {name: orchestrator}
spec:
  clusterIP: None
  selector: {dataprism/role: orchestrator}
  ports: [{name: service, port: 8443}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: orchestrator}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {dataprism/role: orchestrator}
