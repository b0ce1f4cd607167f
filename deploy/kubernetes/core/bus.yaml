apiVersion: apps/v1
kind: StatefulSet
metadata: {name: bus}
spec:
  replicas: 3
  serviceName: bus
  # No node is ready without the others.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {dataprism/role: bus}
  template:
    metadata:
      labels: {dataprism/role: bus}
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
            matchLabels: {dataprism/role: bus}
      containers:
        - name: bus
          image: dataprism-bus
          args: [serve, bus, --config, "/config/$(POD).yaml"]
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: service, containerPort: 4222}
            - {name: route, containerPort: 6222}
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
            - {name: state, mountPath: /state}
      volumes:
        - {name: config, configMap: {name: bus}}
        - {name: secrets, secret: {secretName: bus, defaultMode: 288}} # 0440
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: bus}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {dataprism/role: bus}
  ports: [{name: service, port: 4222}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: bus}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {dataprism/role: bus}
