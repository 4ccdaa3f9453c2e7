# allow-destroy: cluster
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
addonsConfig: {disableDefaultAddons: true}
kubernetesNetworkConfig: {ipFamily: IPv6}
vpc:
  cidr: 10.20.0.0/16
  ipv6Cidr: 2001:db8:0:120::/60
  ipv6Pool: ipv6pool-ec2-0123456789abcdef0
  subnets:
    public:
      edge: {az: us-west-2a, cidr: 10.20.0.0/24}
    private:
      us-west-2b: {cidr: 10.20.16.0/20}
