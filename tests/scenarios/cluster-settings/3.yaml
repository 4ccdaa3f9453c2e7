apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2}
availabilityZones: [us-west-2a, us-west-2b]
vpc:
  nat: {gateway: Disable}
  clusterEndpoints: {publicAccess: false, privateAccess: true}
addonsConfig: {disableDefaultAddons: true}
secretsEncryption: {create: true}
