# allow-destroy: secrets.old
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {cidr: 10.0.0.0/16, nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
keys: [{name: data}]
fileSystems:
  - {name: shared, throughputMode: bursting, infrequentAccessAfterDays: 1, backups: false, tls: false}
secrets:
  - {name: session, generate: {length: 16}, key: data}
  - {name: theirs, generate: {symbols: true}}
