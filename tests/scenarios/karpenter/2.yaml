apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
keys: [{name: events}]
iam: {withOIDC: true}
karpenter:
  version: 1.14.1
  createServiceAccount: true
  withSpotInterruptionQueue: true
  discoveryTags: false
  interruptionQueue: {awsName: warnings, ruleNamePrefix: warn, key: events, dataKeyReuseSeconds: 600}
  controller:
    awsName: scaler
    path: /platform/
    policyName: scaler
    policyPath: /platform/
    policyDescription: Scales
    attachPolicy:
      Version: "2012-10-17"
      Statement: [{Effect: Allow, Action: "kms:CreateGrant", Resource: "${{ keys.events.arn }}"}]
  nodes: {roleARN: "arn:aws:iam::${{ env.ACCOUNT }}:role/given", windows: true}
