apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc:
  nat: {gateway: Disable}
kubernetesNetworkConfig: {serviceIPv4CIDR: 172.30.0.0/16}
accessConfig: {authenticationMode: CONFIG_MAP}
addonsConfig: {disableDefaultAddons: true}
