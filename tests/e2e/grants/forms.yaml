keys: [{name: data}, {name: other}]
buckets: [{name: files, awsName: files, key: data}, {name: plain, awsName: files-plain}]
queues: [{name: jobs, awsName: jobs, key: data, deadLetter: {}}]
secrets: [{name: token, awsName: web/token, key: data}, {name: far, awsName: far/token, key: other}]
registries: [{name: api, awsName: api, key: data}]
dnsZones: [{name: public, domain: shop.example.com}, {name: other, domain: other.example.com}]
fileSystems: [{name: shared}]
databases: [{name: main, awsName: main, engine: postgres, instanceClass: db.t4g.medium, iamAuthentication: true}]
x-pod: &pod {namespace: shop}
iam:
  withOIDC: true
  serviceAccounts:
    - {metadata: {name: reader}, roleOnly: true, roleName: bucket-read, grants: [{bucket: files, access: read}]}
  roles:
    - name: outside
      awsName: bucket-write
      trust: {principals: ["arn:aws:iam::444455556666:root"]}
      grants: [{bucket: files, access: write}]
      clusterAccess: [{access: view, namespaces: [shop]}]
  podIdentityAssociations:
    - {<<: *pod, serviceAccountName: a, roleName: bucket-prefix, grants: [{bucket: plain, access: write, prefix: in/}]}
    - {<<: *pod, serviceAccountName: b, roleName: queue-send, grants: [{queue: jobs, access: send}]}
    - {<<: *pod, serviceAccountName: c, roleName: queue-consume, grants: [{queue: jobs, access: consume}]}
    - {<<: *pod, serviceAccountName: d, roleName: secret-read, grants: [{secret: token, access: read}]}
    - {<<: *pod, serviceAccountName: e, roleName: secret-write, grants: [{secret: token, access: write}]}
    - {<<: *pod, serviceAccountName: f, roleName: prefix-read, grants: [{secretPrefix: web/, access: read}]}
    - {<<: *pod, serviceAccountName: g, roleName: prefix-write, grants: [{secretPrefix: web/, access: write}]}
    - {<<: *pod, serviceAccountName: h, roleName: registry-pull, grants: [{registry: api, access: pull}]}
    - {<<: *pod, serviceAccountName: i, roleName: registry-push, grants: [{registry: api, access: push}]}
    - {<<: *pod, serviceAccountName: j, roleName: zone-read, grants: [{zone: public, access: read}]}
    - {<<: *pod, serviceAccountName: k, roleName: zone-write, grants: [{zone: public, access: write}]}
    - {<<: *pod, serviceAccountName: l, roleName: key-encrypt, grants: [{key: data, access: encrypt}]}
    - {<<: *pod, serviceAccountName: m, roleName: key-decrypt, grants: [{key: data, access: decrypt}]}
    - {<<: *pod, serviceAccountName: n, roleName: key-use, grants: [{key: data, access: use}]}
    - {<<: *pod, serviceAccountName: o, roleName: db-connect, grants: [{database: main, access: connect, user: app}]}
    - {<<: *pod, serviceAccountName: p, roleName: db-admin, grants: [{database: main, access: admin}]}
    - {<<: *pod, serviceAccountName: q, roleName: files-read, grants: [{fileSystem: shared, access: read}]}
    - {<<: *pod, serviceAccountName: r, roleName: files-write, grants: [{fileSystem: shared, access: write}]}
    - {<<: *pod, serviceAccountName: s, roleName: files-admin, grants: [{fileSystem: shared, access: admin}]}
