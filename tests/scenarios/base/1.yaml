apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
secretsEncryption: {create: true}
cloudWatch:
  clusterLogging: {enableTypes: [audit], logRetentionInDays: 7}
managedNodeGroups:
  - {name: system, instanceType: m5.large, privateNetworking: true}
