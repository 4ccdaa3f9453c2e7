apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
accessConfig:
  accessEntries:
    - principalARN: ${{ env.CREATOR }}
      accessPolicies:
        - {policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy", accessScope: {type: cluster}}
    - principalARN: arn:aws:iam::${{ env.ACCOUNT }}:role/AWSReservedSSO_Developer_0123456789abcdef
      accessPolicies:
        - {policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy", accessScope: {type: cluster}}
    - principalARN: ${{ env.MACHINES }}
      type: EC2_WINDOWS
identityProviders:
  - type: oidc
    name: staff
    issuerURL: https://login.example.com
    clientID: shop
    usernameClaim: email
    usernamePrefix: "staff:"
    groupsClaim: groups
    groupsPrefix: "team:"
    requiredClaims: {hd: example.com}
