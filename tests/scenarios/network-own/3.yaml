apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
addonsConfig: {disableDefaultAddons: true}
availabilityZones: [us-west-2b, us-west-2c]
vpc:
  cidr: 10.40.0.0/16
  nat: {gateway: Disable}
