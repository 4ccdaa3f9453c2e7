apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
addons: [{name: vpc-cni}]
managedNodeGroups:
  - name: web
    instanceType: m7g.large
    minSize: 1
    desiredCapacity: 1
    maxSize: 3
    labels: {role: web, old: label}
    taints: [{key: tier, value: front, effect: PreferNoSchedule}, {key: old, effect: NoExecute}]
    tags: {team: shop}
    ssh: {publicKeyPath: ada.pub}
    propagateASGTags: true
    asgSuspendProcesses: [AZRebalance]
  - name: train
    amiFamily: Bottlerocket
    instanceType: g5.xlarge
    desiredCapacity: 0
