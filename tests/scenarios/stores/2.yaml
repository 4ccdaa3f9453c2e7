# allow-destroy: queues.jobs.deadLetter registries.web
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}

keys:
  - {name: data, awsName: shop-data, description: Shop data, rotation: false, owners: ["${{ env.ADMIN }}"]}

buckets:
  - name: uploads
    versioning: false
    blockPublicAccess: false
    policyStatements:
      - {Effect: Allow, Principal: "*", Action: s3:GetObject, Resource: "${{ buckets.uploads.arn }}/public/*"}

queues:
  - name: jobs
    awsName: jobs
    key: data
    requireTLS: false
    visibilityTimeoutSeconds: 300
    retentionSeconds: 3600
    delaySeconds: 5
    receiveWaitSeconds: 20
  - {name: orders, awsName: orders, fifo: true, contentBasedDeduplication: true}

registries:
  - {name: api, scanOnPush: false, immutableTags: true}
  - {name: web, key: data}
