//! Feeds the service from Kubernetes clusters, and nudges objects in them.
