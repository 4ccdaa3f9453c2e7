apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
karpenter:
  version: 1.9.0
  namespace: kube-system
  createServiceAccount: true
  withSpotInterruptionQueue: true
  defaultInstanceProfile: fleet
  tags: {part: karpenter}
  interruptionQueue: {awsName: warnings, ruleNamePrefix: warn}
  controller: {awsName: scaler, path: /platform/, policyName: scaler, policyPath: /platform/, policyDescription: Scales}
  nodes: {awsName: fleet, permissionsBoundary: "arn:aws:iam::aws:policy/PowerUserAccess"}
