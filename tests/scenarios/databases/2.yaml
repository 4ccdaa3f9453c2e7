apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {cidr: 10.0.0.0/16, nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
databases:
  - name: main
    engine: postgres
    version: "17.5"
    instanceClass: db.t4g.medium
    database: shop
    storageGiB: 21
    maxStorageGiB: 100
    multiAZ: true
    backupRetentionDays: 14
    iamAuthentication: true
    parameters: {work_mem: 4096}
    network:
      allowCIDRs: [10.9.0.0/16]
      subnets:
        - {az: us-west-2a, cidr: 10.0.250.0/24}
        - {az: us-west-2b, cidr: 10.0.251.0/24}
        - {az: us-west-2c, cidr: 10.0.252.0/24}
caches:
  - {name: sessions, engine: valkey, version: "8", nodeType: cache.t4g.medium, replicas: 1}
