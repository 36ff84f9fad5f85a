# The AWS load balancer controller.
- kind: EdgeType
  name: targetgroupbinding-service.elbv2.k8s.aws
  from: TargetGroupBinding.elbv2.k8s.aws
  to: Service
  ref: [spec.serviceRef]
