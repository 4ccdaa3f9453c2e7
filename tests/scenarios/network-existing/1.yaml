apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
addonsConfig: {disableDefaultAddons: true}
privateCluster: {enabled: true, skipEndpointCreation: true}
vpc:
  securityGroup: "${{ env.API_GROUP }}"
  sharedNodeSecurityGroup: "${{ env.NODE_GROUP }}"
  subnets:
    private:
      one: {id: "${{ env.SUBNET_A }}"}
      us-west-2b: {cidr: 10.9.2.0/24}
  extraNodeRules:
    - {name: bastion, securityGroupID: "${{ env.API_GROUP }}", fromPort: 22}
