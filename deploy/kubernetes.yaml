# Two replicas with a GPU each. TLS ends at the ingress, since Kubernetes' gRPC probes have none.
# Put your own image, host name, volume claim and TLS secret in place of these.
apiVersion: v1
kind: ConfigMap
metadata:
  name: blindfetch
data:
  server.toml: |
    DB_OR_INPUT = ["/data/airports.bfdb"]
    listen = "0.0.0.0:7077"
    metrics = "0.0.0.0:9077"
    allow-plaintext = true
    device = "cuda"
    cache = "/tmp/cache"
    log-format = "json"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: blindfetch
spec:
  replicas: 2
  selector:
    matchLabels: {app: blindfetch}
  template:
    metadata:
      labels: {app: blindfetch}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9077"}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 35
      containers:
        - name: server
          image: blindfetch:0.1.0
          ports:
            - {name: grpc, containerPort: 7077}
            - {name: metrics, containerPort: 9077}
          resources:
            requests: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
            limits: {memory: 16Gi, nvidia.com/gpu: 1}
          # Health is NOT_SERVING until every database is prepared, which may take an hour.
          startupProbe:
            grpc: {port: 7077}
            periodSeconds: 5
            failureThreshold: 720
          readinessProbe:
            grpc: {port: 7077}
            periodSeconds: 5
          livenessProbe:
            grpc: {port: 7077}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # So that the ingress has stopped sending before the server stops listening.
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/blindfetch, readOnly: true}
            - {name: data, mountPath: /data, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: blindfetch}
        - name: data
          persistentVolumeClaim: {claimName: blindfetch-data, readOnly: true}
        - name: scratch
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: blindfetch
spec:
  selector: {app: blindfetch}
  ports:
    - {name: grpc, port: 7077, appProtocol: kubernetes.io/h2c}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blindfetch
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: GRPC
    nginx.ingress.kubernetes.io/enable-access-log: "false"
    nginx.ingress.kubernetes.io/limit-rps: "20"
    nginx.ingress.kubernetes.io/proxy-body-size: "0"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"
spec:
  ingressClassName: nginx
  tls:
    - {hosts: [pir.example.org], secretName: blindfetch-tls}
  rules:
    - host: pir.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: blindfetch, port: {name: grpc}}
