apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {cidr: 10.0.0.0/16, nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
databases:
  - name: main
    engine: postgres
    version: "16"
    instanceClass: db.t4g.small
    database: shop
    parameters: {work_mem: 8192, max_connections: 200}
    network:
      subnets:
        - {az: us-west-2a, cidr: 10.0.250.0/24}
        - {az: us-west-2b, cidr: 10.0.251.0/24}
caches:
  - {name: sessions, engine: redis, nodeType: cache.t4g.small, tls: false, backupRetentionDays: 0}
