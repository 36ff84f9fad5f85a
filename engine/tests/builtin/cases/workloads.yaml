- object: <workload>/shop/secrets
  with:
    containers:
    - env:
      - {name: PLAIN, value: text}
      - valueFrom: {secretKeyRef: {name: env, key: k}}
      - valueFrom: {secretKeyRef: {name: spare-env, key: k, optional: true}}
      envFrom: [{secretRef: {name: from}}, {secretRef: {name: spare-from, optional: true}}]
    initContainers:
    - env: [{valueFrom: {secretKeyRef: {name: init-env, key: k, optional: false}}}]
      envFrom: [{secretRef: {name: init-from}}]
    imagePullSecrets: [{name: pull}]
    volumes:
    - {name: a, secret: {secretName: volume}}
    - {name: b, secret: {secretName: spare-volume, optional: true}}
    - projected: {sources: [{secret: {name: projected}}, {secret: {name: spare-projected, optional: true}}]}
    - azureFile: {secretName: azure}
    - csi: {driver: disk.example.com, nodePublishSecretRef: {name: csi}}
    - cephfs: {secretRef: {name: cephfs}}
    - cinder: {secretRef: {name: cinder}}
    - flexVolume: {driver: flex, secretRef: {name: flex}}
    - iscsi: {secretRef: {name: iscsi}}
    - rbd: {secretRef: {name: rbd}}
    - scaleIO: {secretRef: {name: scaleio}}
    - storageos: {secretRef: {name: storageos}}
  edges:
    k8s.<workload>-secret Secret/shop: >-
      env spare-env? from spare-from? init-env init-from pull volume spare-volume? projected
      spare-projected? azure csi cephfs cinder flex iscsi rbd scaleio storageos
    k8s.<workload>-csidriver CSIDriver: disk.example.com?

- object: <workload>/shop/config
  with:
    containers:
    - env:
      - valueFrom: {configMapKeyRef: {name: env, key: k}}
      - valueFrom: {configMapKeyRef: {name: spare-env, key: k, optional: true}}
      envFrom: [{configMapRef: {name: from}}, {configMapRef: {name: spare-from, optional: true}}]
    initContainers:
    - env: [{valueFrom: {configMapKeyRef: {name: init-env, key: k}}}]
      envFrom: [{configMapRef: {name: init-from}}]
    volumes:
    - configMap: {name: volume}
    - configMap: {name: spare-volume, optional: true}
    - projected:
        sources:
        - configMap: {name: projected}
        - configMap: {name: spare-projected, optional: true}
        - clusterTrustBundle: {name: roots}
        - clusterTrustBundle: {name: spare-roots, optional: true}
        - clusterTrustBundle: {signerName: example.com/signer}
  edges:
    k8s.<workload>-configmap ConfigMap/shop: >-
      env spare-env? from spare-from? init-env init-from volume spare-volume? projected spare-projected?
    k8s.<workload>-clustertrustbundle ClusterTrustBundle: roots spare-roots?

- object: <workload>/shop/claims
  with:
    volumes:
    - {name: data, persistentVolumeClaim: {claimName: uploads}}
    - ephemeral:
        volumeClaimTemplate:
          spec:
            storageClassName: fast
            volumeAttributesClassName: gold
            dataSource: {kind: PersistentVolumeClaim, name: seed}
            dataSourceRef: {kind: PersistentVolumeClaim, namespace: ops, name: seed}
    - ephemeral:
        volumeClaimTemplate:
          spec:
            storageClassName: ""
            dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
  edges:
    k8s.<workload>-persistentvolumeclaim PersistentVolumeClaim/shop: uploads seed
    k8s.<workload>-persistentvolumeclaim PersistentVolumeClaim/ops: seed
    k8s.<workload>-storageclass StorageClass: fast
    k8s.<workload>-volumeattributesclass VolumeAttributesClass: gold

- object: <workload>/shop/placed
  with:
    serviceAccountName: runner
    nodeName: east
    priorityClassName: high
    runtimeClassName: sandbox
    resourceClaims: [{name: a, resourceClaimName: gpu}, {name: b, resourceClaimTemplateName: nic}]
  edges:
    k8s.<workload>-serviceaccount ServiceAccount/shop: runner
    k8s.<workload>-node Node: east
    k8s.<workload>-priorityclass PriorityClass: high
    k8s.<workload>-runtimeclass RuntimeClass: sandbox
    k8s.<workload>-resourceclaim ResourceClaim/shop: gpu
    k8s.<workload>-resourceclaimtemplate ResourceClaimTemplate/shop: nic

- object: <workload>/shop/old-account-field
  with: {serviceAccount: runner}
  edges: {k8s.<workload>-serviceaccount ServiceAccount/shop: runner}

- object: Pod/shop/live
  with:
    spec:
      ephemeralContainers:
      - env: [{valueFrom: {secretKeyRef: {name: env}}}, {valueFrom: {configMapKeyRef: {name: env}}}]
        envFrom: [{secretRef: {name: from}}, {configMapRef: {name: from}}]
      volumes:
      - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {}}}}
      - {name: tmp, emptyDir: {}}
    status:
      nominatedNodeName: west
      resourceClaimStatuses: [{name: b, resourceClaimName: live-nic}]
  edges:
    k8s.pod-secret Secret/shop: env from
    k8s.pod-configmap ConfigMap/shop: env from
    k8s.pod-persistentvolumeclaim PersistentVolumeClaim/shop: live-scratch
    k8s.pod-node Node: west?
    k8s.pod-resourceclaim ResourceClaim/shop: live-nic

- object: StatefulSet/shop/db
  with:
    spec:
      serviceName: peers
      volumeClaimTemplates:
      - spec:
          storageClassName: fast
          volumeAttributesClassName: gold
          dataSource: {kind: PersistentVolumeClaim, name: seed}
      - spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: other-seed}}
  edges:
    k8s.statefulset-service Service/shop: peers
    k8s.statefulset-storageclass StorageClass: fast
    k8s.statefulset-volumeattributesclass VolumeAttributesClass: gold
    k8s.statefulset-persistentvolumeclaim PersistentVolumeClaim/shop: seed other-seed

- object: Widget.example.com/shop/owned
  with:
    metadata:
      ownerReferences:
      - {apiVersion: apps/v1, kind: Deployment, name: web, uid: a, controller: true}
      - {apiVersion: v1, kind: Node, name: east, uid: b}
      - {apiVersion: serving.knative.dev/v1, kind: Service, name: web, uid: c}
  edges:
    owner Deployment/shop: web
    owner Node: east
    owner Service.serving.knative.dev/shop: web

- object: <workload>/shop/gang
  with:
    schedulingGroup: {podGroupName: trainers}
    volumes:
    - ephemeral: {volumeClaimTemplate: {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: old}}}}
  edges:
    k8s.<workload>-podgroup PodGroup.scheduling.k8s.io/shop: trainers
    k8s.<workload>-storageclass StorageClass: old
- object: StatefulSet/shop/annotated-class
  with: {spec: {volumeClaimTemplates: [{metadata: {annotations: {volume.beta.kubernetes.io/storage-class: old}}}]}}
  edges: {k8s.statefulset-storageclass StorageClass: old}
- object: Pod/shop/extended-resource
  with: {status: {extendedResourceClaimStatus: {resourceClaimName: made}}}
  edges: {k8s.pod-resourceclaim ResourceClaim/shop: made}
