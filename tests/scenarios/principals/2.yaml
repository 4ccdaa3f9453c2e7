# allow-destroy: iam.users.ci.secret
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
      accessKey: {secretName: pipelines/ci}
      attachPolicyARNs: [arn:aws:iam::aws:policy/ReadOnlyAccess]
      grants: [{secret: token, access: write}]
      clusterAccess: [{access: edit, namespaces: [web, jobs]}]
  roles:
    - name: deploy
      awsName: deploy
      description: Deploys the shop
      trust:
        oidc: {issuer: "https://gitlab.example.com", audience: shop, subjects: ["project_path:acme/shop:*"]}
