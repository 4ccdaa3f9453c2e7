apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
addonsConfig: {disableDefaultAddons: true}
privateCluster: {enabled: true}
vpc:
  id: "${{ env.VPC }}"
  cidr: 10.9.0.0/16
  controlPlaneSubnetIDs: ["${{ env.SUBNET_A }}", "${{ env.SPARE_B }}"]
  controlPlaneSecurityGroupIDs: ["${{ env.API_GROUP }}"]
  extraCIDRs: [10.200.0.0/16]
  sharedNodeSecurityGroup: "${{ env.NODE_GROUP }}"
  manageSharedNodeSecurityGroupRules: false
  subnets:
    private:
      us-west-2a: {}
      us-west-2b: {cidr: 10.9.2.0/24}
