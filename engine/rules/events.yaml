# Events
# These apply to both `Event` and `Event.events.k8s.io`, which outlive their objects.

kind: EdgeType
name: k8s.event-object
from: [Event, Event.events.k8s.io]
ref: [involvedObject, regarding]
optional: true
---
kind: EdgeType
name: k8s.event-related
from: [Event, Event.events.k8s.io]
ref: related
optional: true
