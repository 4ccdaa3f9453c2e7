apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: theirs, region: us-west-2, tags: {team: shop}}
existingCluster: true

buckets:
  - name: models

queues:
  - {name: jobs, deadLetter: {}}

iam:
  serviceAccounts:
    - metadata: {name: trainer, namespace: ml}
      roleName: trainer
      roleOnly: true
      attachPolicy:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:GetObject, Resource: "${{ buckets.models.arn }}/${aws:userid}/*"}
  podIdentityAssociations:
    - {namespace: ml, serviceAccountName: server, permissionPolicyARNs: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess]}
