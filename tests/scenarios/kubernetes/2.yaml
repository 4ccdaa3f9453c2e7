apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc:
  nat: {gateway: Disable}
addonsConfig: {disableDefaultAddons: true}
iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {name: api, namespace: shop, labels: {tier: two}, annotations: {note: second}}
      attachPolicyARNs: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]
iamIdentityMappings:
  - {arn: "arn:aws:iam::111122223333:role/dev", username: developer, groups: [writers]}
