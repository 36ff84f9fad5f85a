kind: Controller
name: ipam
for: Claim.ipam.example.com
self: false
