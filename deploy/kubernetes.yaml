# Three processes of one distributed job. docs/deployment.md explains it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: weir-totals
data:
  job.sql: |
    SET 'pipeline.name' = 'totals';
    SET 'table.local-time-zone' = 'UTC';
    SET 'weir.distributed.shards' = '8';

    CREATE TABLE orders (
      shop STRING, amount INT, at_ms BIGINT, ts AS TO_TIMESTAMP_LTZ(at_ms, 3),
      WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
    ) WITH (
      'connector' = 'kafka', 'topic' = 'orders', 'format' = 'json',
      'properties.bootstrap.servers' = '${KAFKA}', 'scan.startup.mode' = 'earliest-offset'
    );

    CREATE TABLE totals (shop STRING, window_start TIMESTAMP(3), total BIGINT) WITH (
      'connector' = 'kafka', 'topic' = 'totals', 'format' = 'json',
      'properties.bootstrap.servers' = '${KAFKA}'
    );

    INSERT INTO totals
    SELECT shop, window_start, SUM(CAST(amount AS BIGINT))
    FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '1' MINUTE))
    GROUP BY shop, window_start, window_end;
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: weir-totals
spec:
  replicas: 3
  # A process with an edited script is refused while any with the old one runs.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: weir-totals
  template:
    metadata:
      labels:
        app.kubernetes.io/name: weir-totals
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
      containers:
        - name: weir
          image: weir:latest
          imagePullPolicy: IfNotPresent
          args: [run, --distributed, --http, "0.0.0.0:8080", --var, "KAFKA=kafka:9092", /etc/weir/job.sql]
          ports:
            - {name: http, containerPort: 8080}
          # There is no readiness probe, since a pod that stands by has no shard and is not ready.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: script, mountPath: /etc/weir, readOnly: true}
            - {name: cache, mountPath: /var/lib/weir}
      volumes:
        - name: script
          configMap: {name: weir-totals}
        - name: cache
          emptyDir: {}
