apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
addons: [{name: vpc-cni}]
nodeGroups:
  - name: web
    amiFamily: Bottlerocket
    instancesDistribution:
      instanceTypes: [m5.xlarge, m6i.xlarge]
      onDemandPercentageAboveBaseCapacity: 25
      spotAllocationStrategy: capacity-optimized
      maxPrice: 0.125
      capacityRebalance: true
    minSize: 2
    desiredCapacity: 2
    maxSize: 4
    labels: {role: web}
    taints: {tier: "front:NoSchedule"}
    bottlerocket: {settings: {motd: 'Say "hello"', kernel: {sysctl: {vm.max_map_count: "262144"}}}}
    targetGroupARNs: ["arn:aws:elasticloadbalancing:us-west-2:${{ env.ACCOUNT }}:targetgroup/green/0123456789abcdef"]
    asgMetricsCollection: [{granularity: 1Minute, metrics: [GroupMaxSize]}]
    maxInstanceLifetime: 604800
    enclaveEnabled: true
    propagateASGTags: true
    capacityReservation: {capacityReservationPreference: none}
    iam: {instanceRoleName: shop-web}
  - name: train
    instanceType: c5n.18xlarge
    desiredCapacity: 0
    efaEnabled: true
    securityGroups: {withLocal: false}
    iam: {instanceRoleARN: "${{ env.ROLE }}"}
