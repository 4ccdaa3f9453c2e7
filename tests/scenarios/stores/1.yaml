# not-on: localstack
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}

keys:
  - name: data
    administrators: ["${{ env.ADMIN }}"]
    users: ["${{ env.WORKER }}"]

buckets:
  - name: uploads
    key: data
    lifecycle:
      - name: tidy
        prefix: tmp/
        expireAfterDays: 90
        expireOldVersionsAfterDays: 7
        abortUploadsAfterDays: 2
        transitions: [{afterDays: 30, storageClass: STANDARD_IA}]
    cors:
      - {origins: ["https://shop.example.com"], methods: [GET, PUT], headers: ["*"], exposeHeaders: [ETag], maxAgeSeconds: 600}

queues:
  - name: jobs
    awsName: jobs
    deadLetter: {maxReceives: 3}
    policyStatements:
      - Effect: Allow
        Principal: {Service: s3.amazonaws.com}
        Action: sqs:SendMessage
        Condition: {ArnEquals: {aws:SourceArn: "${{ buckets.uploads.arn }}"}}
  - {name: orders, awsName: orders, fifo: true, key: data}

registries:
  - name: api
    keepLast: 10
    expireUntaggedAfterDays: 7
    policyStatements:
      - {Effect: Allow, Principal: {AWS: "${{ env.WORKER }}"}, Action: ecr:BatchGetImage}
  - name: web

outputs:
  image: ${{ registries.api.url }}:latest
