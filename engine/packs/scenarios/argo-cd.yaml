name: an Application is woken by its project, and an ApplicationSet by what its generators read
rules:
- {kind: Controller, name: applications, for: Application.argoproj.io, watches: [{via: "*"}]}
- {kind: Controller, name: sets, for: ApplicationSet.argoproj.io, watches: [{via: "*"}]}
steps:
- apply:
  - {apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {namespace: shop, name: web}, spec: {project: retail}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {namespace: argocd, name: previews}
    spec:
      template: {spec: {project: "{{ team }}"}}
      generators:
      - matrix:
          generators:
          - pullRequest: {github: {tokenRef: {secretName: github, key: token}}}
          - clusters: {selector: {matchLabels: {stage: test}}}
  - apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata: {namespace: argocd, name: everywhere}
    spec: {generators: [{clusters: {}}], template: {spec: {project: retail}}}
  may: any
- note: a project is in Argo CD's namespace
  apply:
  - {apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {namespace: argocd, name: retail}}
  wakes: {applications: [shop/web], sets: [argocd/everywhere]}
- note: a nested generator's token
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: github}}
  wakes: {sets: [argocd/previews]}
- note: a Secret that is no cluster
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: other, labels: {stage: test}}}
- note: a cluster
  apply:
  - {apiVersion: v1, kind: Secret, metadata: {namespace: argocd, name: live, labels: {argocd.argoproj.io/secret-type: cluster}}}
  wakes: {sets: [argocd/everywhere]}
- note: a selected cluster
  apply:
  - apiVersion: v1
    kind: Secret
    metadata: {namespace: argocd, name: test, labels: {argocd.argoproj.io/secret-type: cluster, stage: test}}
  wakes: {sets: [argocd/everywhere, argocd/previews]}
