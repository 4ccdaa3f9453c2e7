apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35", tags: {team: shop}}
addonsConfig: {disableDefaultAddons: true}
availabilityZones: [us-west-2a, us-west-2b, us-west-2c]
vpc:
  cidr: 10.40.0.0/16
  nat: {gateway: HighlyAvailable}
  hostnameType: resource-name
  controlPlaneOnPrivateSubnets: true
  extraCIDRs: [172.16.0.0/12]
  endpoints: {gateway: [s3], interface: [sts]}
  extraNodeRules:
    - {name: metrics, cidr: 10.1.0.0/16, fromPort: 9100, description: From Prometheus}
    - {name: ping, cidr: 10.1.0.0/16, protocol: udp, fromPort: 33434, toPort: 33534}
