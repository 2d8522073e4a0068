# A cluster of browserd nodes. docs/cluster.md says what it needs, and how far it has been run. First:
#   kubectl create secret generic browserd --from-literal=store=postgres://… --from-literal=state-key=… --from-literal=token=…
# and copy seccomp.json to /var/lib/kubelet/seccomp/browserd.json on each machine.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: browserd
spec:
  # No replicas here: the autoscaler sets them, and applying this again would undo that.
  selector:
    matchLabels: { app: browserd }
  strategy:
    # The new node is ready before an old one stops, so its sessions have somewhere to go.
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: browserd }
    spec:
      # Otherwise the Service below would set BROWSERD_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The preStop pause, and three times the drain time: for running calls, for saving, and for forwarded calls.
      terminationGracePeriodSeconds: 100
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        # The default profile refuses the user namespaces of Chrome's sandbox.
        seccompProfile: { type: Localhost, localhostProfile: browserd.json }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: browserd }
      containers:
        - name: browserd
          # Built from deploy/Dockerfile, and pushed to your registry.
          image: browserd:0.1.0
          ports:
            - { name: api, containerPort: 4444 }
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            # With IPv6, put the address in brackets, and set BROWSERD_LISTEN to [::]:4444.
            - { name: BROWSERD_ADVERTISE, value: "http://$(POD_IP):4444" }
            - { name: BROWSERD_MAX_SESSIONS, value: "200" }
            - { name: BROWSERD_DRAIN_TIME, value: 30s }
            - { name: BROWSERD_LOG_FORMAT, value: json }
            - name: BROWSERD_STORE
              valueFrom:
                secretKeyRef: { name: browserd, key: store }
            - name: BROWSERD_STATE_KEY
              valueFrom:
                secretKeyRef: { name: browserd, key: state-key }
            - name: BROWSERD_TOKEN
              valueFrom:
                secretKeyRef: { name: browserd, key: token }
          resources:
            # For 200 sessions. No CPU limit: a throttled node is slow for all of them at once.
            requests: { cpu: "4", memory: 24Gi }
            limits: { memory: 24Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL], add: [SYS_CHROOT] }
          # It fails while Chrome starts, while the node stops, and while it has no lease.
          readinessProbe:
            httpGet: { path: /healthz, port: api }
            periodSeconds: 2
            timeoutSeconds: 3
            failureThreshold: 2
          # Not /healthz: no restart would bring PostgreSQL back.
          startupProbe:
            httpGet: { path: /, port: api }
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: { path: /, port: api }
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Until the Service has stopped sending it new connections.
            preStop:
              exec: { command: [sleep, "5"] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: shm, mountPath: /dev/shm }
            - { name: tmp, mountPath: /tmp }
      volumes:
        # It holds only a lock, by which a restarted container ends its last lease at once.
        - { name: data, emptyDir: {} }
        # It counts towards the memory limit. With less than 512 MiB, Chrome would use /tmp instead.
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: 4Gi } }
        - { name: tmp, emptyDir: {} }
---
# Any node takes any call, so balancing by connection will do.
apiVersion: v1
kind: Service
metadata:
  name: browserd
spec:
  selector: { app: browserd }
  ports:
    - { name: api, port: 4444, targetPort: api }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: browserd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: browserd }
---
# It needs Prometheus to scrape /metrics with a token, and an adapter that serves this gauge as a pods metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: browserd
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: browserd }
  # With three nodes at this target, two have room for the sessions of all.
  minReplicas: 3
  maxReplicas: 80
  metrics:
    - type: Pods
      pods:
        metric: { name: browserd_places_used }
        target: { type: AverageValue, averageValue: "130" }
  behavior:
    # A session that moves loses what was typed into its pages, so nodes go seldom and one at a time.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - { type: Pods, value: 1, periodSeconds: 300 }
