# One address, and two claims for it.
apiVersion: ipam.example.com/v1
kind: Pool
metadata: {name: nodes}
spec: {addresses: [192.0.2.1]}
---
apiVersion: ipam.example.com/v1
kind: Claim
metadata: {name: first}
spec: {pool: nodes}
---
apiVersion: ipam.example.com/v1
kind: Claim
metadata: {name: second}
spec: {pool: nodes}
