apiVersion: v2
name: wakegraph
description: Keeps a graph of Kubernetes objects, and wakes the controllers that a change concerns
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [controller, dependencies, operator, reloader]
