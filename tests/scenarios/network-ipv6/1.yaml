apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
addonsConfig: {disableDefaultAddons: true}
kubernetesNetworkConfig: {ipFamily: IPv6}
vpc:
  cidr: 10.10.0.0/16
  extraIPv6CIDRs: ["2001:db8:1::/48"]
  subnets:
    public:
      edge: {az: us-west-2a, cidr: 10.10.0.0/24}
    private:
      us-west-2b: {cidr: 10.10.16.0/20}
