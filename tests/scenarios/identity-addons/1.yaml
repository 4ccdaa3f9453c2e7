apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
iam: {withOIDC: true}
addonsConfig: {disableDefaultAddons: true}
addons:
  - {name: vpc-cni, configurationValues: 'env: {WARM_IP_TARGET: "2"}'}
  - {name: aws-ebs-csi-driver, useDefaultPodIdentityAssociations: true}
  - {name: kube-state-metrics, namespaceConfig: {namespace: watching}, owners: [aws], publishers: [eks], types: [observability]}
