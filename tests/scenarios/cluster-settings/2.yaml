apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.36", forceUpdateVersion: true}
availabilityZones: [us-west-2a, us-west-2b]
vpc:
  nat: {gateway: Disable}
  publicAccessCIDRs: [203.0.113.7/24]
  controlPlaneEgressMode: CUSTOMER_ROUTED
accessConfig: {authenticationMode: API}
addonsConfig: {disableDefaultAddons: true}
iam:
  serviceRolePermissionsBoundary: arn:aws:iam::aws:policy/AdministratorAccess
secretsEncryption: {create: true}
autoModeConfig: {enabled: true, nodePools: [system]}
upgradePolicy: {supportType: STANDARD}
zonalShiftConfig: {enabled: true}
deletionProtection: true
controlPlaneScalingConfig: {tier: tier-xl}
kubeAPIServerConfig:
  eventTTL: 30m
  serviceNodePortRange: {minPort: 20000, maxPort: 22767}
kubeControllerManagerConfig:
  horizontalPodAutoscalerControllerConfig: {horizontalPodAutoscalerSyncPeriod: 10s}
kubeSchedulerConfig:
  nodeResourcesFit:
    scoringStrategy:
      type: MostAllocated
      resources: [{name: cpu, weight: 3}]
