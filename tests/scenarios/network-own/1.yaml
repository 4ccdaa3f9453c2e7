apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35", tags: {team: web}}
addonsConfig: {disableDefaultAddons: true}
availabilityZones: [us-west-2b, us-west-2c]
vpc:
  cidr: 10.40.0.0/16
  autoAllocateIPv6: true
  endpoints: {gateway: [s3], interface: [sts]}
  extraNodeRules:
    - {name: metrics, cidr: 10.1.2.3/16, fromPort: 9100}
    - {name: ping, cidr: 10.1.0.0/16, protocol: icmp}
