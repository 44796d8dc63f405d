# Records a pod's program with no change to its image or command. Build the init image from init.Dockerfile, and put in
# your own two images and volume claim.
apiVersion: v1
kind: Pod
metadata:
  name: recorded
spec:
  restartPolicy: Never
  initContainers:
    - name: warpglass
      image: registry.example.org/warpglass-init
      volumeMounts:
        - {name: warpglass, mountPath: /warpglass}
  containers:
    - name: app
      image: registry.example.org/my-image
      env:
        - {name: WARPGLASS_RECORD, value: "-o /reports/%h"}
        - {name: CUDA_INJECTION64_PATH, value: /warpglass/lib/libwarpglass_collect.so}
        - {name: NVTX_INJECTION64_PATH, value: /warpglass/lib/libwarpglass_collect.so}
      resources:
        limits: {nvidia.com/gpu: 1}
      volumeMounts:
        - {name: warpglass, mountPath: /warpglass, readOnly: true}
        - {name: reports, mountPath: /reports}
  volumes:
    - name: warpglass
      emptyDir: {}
    - name: reports
      persistentVolumeClaim: {claimName: reports}
