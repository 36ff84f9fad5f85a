kind: EdgeType
name: claim-pool
from: Claim.ipam.example.com
to: Pool.ipam.example.com
ref: spec.pool
---
kind: Controller
name: ipam
for: Claim.ipam.example.com
self: false                 # the builder's For watches the claims
watches:
- via: claim-pool
  where: size(self.spec.addresses) > size(self.?status.?claims.orValue({}))
  events: [enter]           # when the pool gets room, not on every allocation
