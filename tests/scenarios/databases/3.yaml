# allow-destroy: databases.main caches.sessions
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {cidr: 10.0.0.0/16, nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
databases:
  - {name: other, engine: mariadb, instanceClass: db.t4g.small}
caches:
  - {name: sessions, engine: valkey, nodeType: cache.t4g.medium, auth: false}
