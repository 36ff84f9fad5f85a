# Refresh an Application as soon as its branch is pushed. Have your CI or a webhook receiver post
# each push to /v1/events?cluster=git:
#   {apiVersion: git.example.com/v1, kind: Branch, metadata: {name: "REPOSITORY#BRANCH"}, commit: SHA}
kind: EdgeType
name: argo-cd.branch
from: Application.argoproj.io
to: {kind: Branch.git.example.com, cluster: git}
ref:
  cel: >-
    (has(self.spec.sources) ? self.spec.sources : [self.spec.source]).map(source,
      source.repoURL + '#' + source.?targetRevision.orValue('HEAD').replace('refs/heads/', ''))
---
kind: Controller
name: argo-cd.refresh
for: Application.argoproj.io
watches:
- {via: argo-cd.branch, fields: commit, events: [enter, update]}
nudge:
  annotations:
    argocd.argoproj.io/refresh: normal
    argocd.argoproj.io/refresh-timestamp: "{token}"
