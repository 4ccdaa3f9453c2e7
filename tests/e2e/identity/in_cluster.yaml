iam:
  withOIDC: true
  serviceAccounts:
    - metadata: {namespace: edge, name: dns, labels: {team: edge}}
      roleName: dns
      wellKnownPolicies: {externalDNS: true}
    - metadata: {name: given}
      attachRoleARN: arn:aws:iam::${{ env.ACCOUNT }}:role/existing
  podIdentityAssociations:
    - {namespace: web, serviceAccountName: api, createServiceAccount: true, wellKnownPolicies: {certManager: true}}
iamIdentityMappings:
  - arn: arn:aws:iam::${{ env.ACCOUNT }}:role/people/operators
    username: operator
    groups: ["system:masters"]
  - {serviceName: emr-containers, namespace: jobs}
  - {account: "444455556666"}
