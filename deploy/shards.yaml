# Runs a suite in four shards. The claim `site` holds the site in site/, and receives each shard's run in shards/.
# Pods on several nodes need it to be ReadWriteMany.
# Afterwards: sitemend merge shards/*.tar.gz
apiVersion: batch/v1
kind: Job
metadata:
  name: sitemend-shards
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      securityContext:
        fsGroup: 1000
      initContainers:
        # A sidecar: an engine of the pod's own, on its loopback.
        - name: engine
          image: docker:28-dind
          restartPolicy: Always
          args: ["dockerd", "--host=tcp://127.0.0.1:2375", "--tls=false"]
          securityContext:
            privileged: true
          startupProbe:
            exec:
              command: ["docker", "--host=tcp://127.0.0.1:2375", "version"]
            periodSeconds: 2
            failureThreshold: 30
      containers:
        - name: sitemend
          image: sitemend
          # A failing journey is a result to merge, so only a missing export fails the pod.
          command: ["sh", "-c"]
          args:
            - >-
              shard=$((JOB_COMPLETION_INDEX + 1));
              sitemend test /work/site --shard "$shard/4";
              sitemend show last --export "/work/shards/$shard.tar.gz"
          env:
            - name: DOCKER_HOST
              value: tcp://127.0.0.1:2375
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
          volumeMounts:
            - name: site
              mountPath: /work
      volumes:
        - name: site
          persistentVolumeClaim:
            claimName: site
