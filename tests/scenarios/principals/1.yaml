apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
secrets: [{name: token}]
iam:
  users:
    - name: ci
      awsName: ci
      path: /robots/
      permissionsBoundary: arn:aws:iam::aws:policy/PowerUserAccess
      grants: [{secret: token, access: read}]
      clusterAccess: [{access: edit, namespaces: [web]}]
  roles:
    - name: deploy
      awsName: deploy
      maxSessionSeconds: 7200
      trust:
        oidc: {issuer: "https://token.actions.githubusercontent.com", subjects: ["repo:acme/shop:*"]}
        principals: ["${{ iam.users.ci.arn }}"]
        externalID: from-ci
      clusterAccess: [{access: view, allNamespaces: true}]
  groups:
    - {name: Ops, clusterAccess: [{access: admin, namespaces: [web]}]}
