apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
fargateProfiles:
  - {name: system, selectors: [{namespace: kube-*}]}
  - {name: jobs, selectors: [{namespace: jobs, labels: {size: small}}], tags: {team: data}}
