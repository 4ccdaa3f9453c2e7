apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
addons: [{name: vpc-cni}]
nodeGroups:
  - name: web
    instanceType: t3.large
    cpuCredits: unlimited
    minSize: 1
    desiredCapacity: 1
    maxSize: 3
    labels: {role: web}
    taints: {tier: "front:NoSchedule"}
    kubeletExtraConfig: {evictionHard: {memory.available: 200Mi}}
    targetGroupARNs: ["arn:aws:elasticloadbalancing:us-west-2:${{ env.ACCOUNT }}:targetgroup/blue/0123456789abcdef"]
    classicLoadBalancerNames: [legacy]
    asgMetricsCollection: [{granularity: 1Minute, metrics: [GroupMinSize]}]
    asgSuspendProcesses: [AZRebalance]
    iam: {withAddonPolicies: {autoScaler: true}}
  - name: train
    instanceType: c5n.18xlarge
    desiredCapacity: 0
    securityGroups: {withLocal: false}
    iam: {instanceRoleARN: "${{ env.ROLE }}"}
    instanceMarketOptions: {marketType: capacity-block}
    capacityReservation: {capacityReservationTarget: {capacityReservationID: cr-0123456789abcdef0}}
