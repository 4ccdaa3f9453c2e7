# allow-destroy: fileSystems.shared secrets.theirs
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {cidr: 10.0.0.0/16, nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
keys: [{name: data}]
fileSystems:
  - {name: shared, key: data}
secrets:
  - {name: session, generate: {}}
  - {name: theirs, awsName: team/token, recoveryDays: 7}
