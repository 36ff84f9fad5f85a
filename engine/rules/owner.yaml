# Owners

# From any object to each of its owners, whether or not that owner is its controller.
kind: EdgeType
name: owner
ref: metadata.ownerReferences[]
