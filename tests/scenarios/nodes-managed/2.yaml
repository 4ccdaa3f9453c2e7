apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.36"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
addons: [{name: vpc-cni}]
managedNodeGroups:
  - name: web
    instanceType: m7g.large
    minSize: 2
    desiredCapacity: 3
    maxSize: 4
    labels: {role: shop}
    taints: [{key: tier, value: back, effect: PreferNoSchedule}]
    tags: {team: shop}
    ssh: {publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAop4Iw7d1X8rl6cakYodoHKeOWa2btgjytpX3ApApP8 grace}
    propagateASGTags: true
    asgSuspendProcesses: [AlarmNotification]
    volumeSize: 100
    additionalVolumes: [{volumeName: /dev/xvdc, volumeType: io2, volumeSize: 50, volumeIOPS: 2000}]
    maxPodsPerNode: 58
    preBootstrapCommands: ['echo "$HOSTNAME" > /etc/motd']
    disablePodIMDS: true
    ebsOptimized: true
    enableDetailedMonitoring: true
    instancePrefix: prod
    updateConfig: {maxUnavailablePercentage: 50}
    nodeRepairConfig: {enabled: true, maxParallelNodesRepairedCount: 2}
  - name: train
    amiFamily: Bottlerocket
    instanceTypes: [inf2.xlarge, inf2.8xlarge]
    spot: true
    desiredCapacity: 0
