apiVersion: v1
kind: Service
metadata:
  name: intake-redis
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: intake, app.kubernetes.io/component: redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: intake-redis
spec:
  serviceName: intake-redis
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: intake, app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/component: redis}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.2
          # The password goes in on standard input, where no process list shows it.
          command:
            - sh
            - -c
            - |
              : "${REDISCLI_AUTH:?The password is empty}"
              exec redis-server /etc/redis/redis.conf - <<END
              requirepass "$REDISCLI_AUTH"
              END
          env:
            - name: REDISCLI_AUTH
              valueFrom: {secretKeyRef: {name: intake-redis, key: password}}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec: {command: [redis-cli, -e, -p, "6379", ping]}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 20
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/redis, readOnly: true}
      volumes:
        - name: config
          configMap: {name: intake-redis}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
