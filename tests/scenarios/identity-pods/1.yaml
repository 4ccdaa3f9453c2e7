apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {namespace: kube-system, name: balancer}
      roleName: balancer
      roleOnly: true
      wellKnownPolicies: {awsLoadBalancerController: true}
  podIdentityAssociations:
    - namespace: web
      serviceAccountName: api
      roleName: api
      permissionsBoundaryARN: arn:aws:iam::aws:policy/PowerUserAccess
      permissionPolicyName: reading
      permissionPolicy:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "*"}]
    - namespace: web
      serviceAccountName: reports
      targetRoleARN: arn:aws:iam::444455556666:role/warehouse
      disableSessionTags: true
      policy: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "athena:*", "Resource": "*"}]}'
