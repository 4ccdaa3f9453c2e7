# A sample of every field of the schema. A row makes a config from `around` (whole sections) and `given` (the content
# of each section named by `in`). Each field of the three parts below is then set in that config alone, and must:
#
#   changes:  alter the spec of some resource, or the edges between them
#   asked:    be sent in a look-up
#   refused:  be named by an error
#
# `needs` is set along with each sample, for the few fields that cannot change alone.
# Items of lists are matched by position. `$NAME` is something that `stand_ins/for_fields.py` has made.

local:
  apiVersion: It names the format
  kind: It names the format
  iamIdentityMappings[].noDuplicateARNs: It always holds, since a principal has one mapping at most
  metadata.annotations: Notes for people and other tools
  metadata.region: It chooses where requests go
  outputs: Values for `output` to print
  renamed[].from: It moves an address in state
  renamed[].to: It moves an address in state
  state.location: It says where state is kept

rows:
  # The control plane

  - changes:
      metadata: {name: other, version: "1.36", tags: &tags {a: b}, forceUpdateVersion: true, rollbackConfig: {timeoutMinutes: 200}}
      availabilityZones: [us-west-2b, us-west-2c]
      kubernetesNetworkConfig: {ipFamily: IPv6, serviceIPv4CIDR: 10.200.0.0/16}
      privateCluster: {enabled: true}
      iam: {withOIDC: true, serviceRoleARN: $ROLE, serviceRolePermissionsBoundary: $POLICY, vpcResourceControllerPolicy: false}
      accessConfig: {authenticationMode: API}
      autoModeConfig: {enabled: true}
      addonsConfig: {disableDefaultAddons: true, autoApplyPodIdentityAssociations: true}
      cloudWatch: {clusterLogging: {enableTypes: [api]}}
      secretsEncryption: {keyARN: $KEY, create: true}
      upgradePolicy: {supportType: STANDARD}
      zonalShiftConfig: {enabled: true}
      deletionProtection: true
      controlPlaneScalingConfig: {tier: tier-xl}
      kubeAPIServerConfig: {eventTTL: 30m, serviceNodePortRange: {minPort: 20000, maxPort: 32000}}
      kubeControllerManagerConfig: {horizontalPodAutoscalerControllerConfig: {horizontalPodAutoscalerSyncPeriod: 10s}}
  - given: {metadata: {name: theirs, version: ""}}
    changes: {existingCluster: true}
  - in: kubeSchedulerConfig.nodeResourcesFit.scoringStrategy
    given: {resources: [{name: cpu}]}
    changes: {type: MostAllocated, resources: [{name: memory, weight: 5}]}
  - in: cloudWatch.clusterLogging
    given: {enableTypes: [api]}
    changes: {logRetentionInDays: 7}
  - in: autoModeConfig
    given: {enabled: true}
    changes: {nodePools: [system], nodeRoleARN: $ROLE, permissionsBoundaryARN: $POLICY}

  # The network

  - in: vpc
    changes:
      id: $VPC
      cidr: 10.1.0.0/16
      extraCIDRs: [10.2.0.0/16]
      autoAllocateIPv6: true
      hostnameType: resource-name
      nat: {gateway: Disable}
      clusterEndpoints: {publicAccess: false, privateAccess: false}
      publicAccessCIDRs: [1.2.3.4/32]
      controlPlaneOnPrivateSubnets: true
      controlPlaneEgressMode: CUSTOMER_ROUTED
      endpoints: {gateway: [s3], interface: [sts]}
  - in: vpc
    around: {kubernetesNetworkConfig: {ipFamily: IPv6}}
    given: {ipv6Cidr: "2001:db8::/56", ipv6Pool: ipv6pool-ec2-1}
    changes: {ipv6Cidr: "2001:db8:1::/56", ipv6Pool: ipv6pool-ec2-2, extraIPv6CIDRs: ["2001:db8:2::/56"]}
  - in: vpc
    around: {nodeGroups: [{name: a}]}
    given: {id: $VPC, sharedNodeSecurityGroup: $GROUP}
    changes:
      securityGroup: $GROUP_2
      controlPlaneSecurityGroupIDs: [$GROUP_2]
      controlPlaneSubnetIDs: [$PRIVATE_A, $PRIVATE_B]
      sharedNodeSecurityGroup: $GROUP_2
      manageSharedNodeSecurityGroupRules: false
  - in: vpc
    given: {id: $VPC, extraNodeRules: [{name: a, cidr: 10.0.0.0/8, fromPort: 22}, {name: b, securityGroupID: $GROUP, fromPort: 22}]}
    changes:
      extraNodeRules:
        - {name: c, description: d, protocol: udp, fromPort: 23, toPort: 24, cidr: 10.0.0.0/9}
        - {securityGroupID: $GROUP_2}
  - in: vpc.subnets
    given:
      public: {a: {az: us-west-2a, cidr: 192.168.0.0/24}}
      private: {b: {az: us-west-2b, cidr: 192.168.1.0/24}}
    changes:
      public: {a: {az: us-west-2c, cidr: 192.168.2.0/24}}
      private: {b: {az: us-west-2c, cidr: 192.168.3.0/24}}
  - in: vpc.subnets
    given: {public: {a: {id: $PUBLIC_A}}, private: {b: {id: $PRIVATE_B}}}
    changes: {public: {a: {id: $PUBLIC_C}}, private: {b: {id: $PRIVATE_C}}}
  - in: privateCluster
    given: {enabled: true}
    changes: {skipEndpointCreation: true, additionalEndpointServices: [autoscaling]}

  # Nodes

  - in: &groups managedNodeGroups[] nodeGroups[]
    given: {name: a}
    changes:
      name: b
      amiFamily: Bottlerocket
      instanceType: m6i.large
      availabilityZones: [us-west-2b]
      subnets: [us-west-2b]
      privateNetworking: true
      desiredCapacity: 3
      minSize: 1
      maxSize: 4
      volumeName: /dev/xvdz
      <<: &volume {volumeSize: 50, volumeType: gp2, volumeEncrypted: false, volumeKmsKeyID: $KEY, volumeIOPS: 4000, volumeThroughput: 200}
      labels: *tags
      tags: *tags
      instanceName: worker
      instancePrefix: team
      maxPodsPerNode: 20
      preBootstrapCommands: [date]
      overrideBootstrapCommand: "{apiVersion: node.eks.aws/v1alpha1, kind: NodeConfig, spec: {}}"
      disableIMDSv1: false
      disablePodIMDS: true
      ebsOptimized: true
      enableDetailedMonitoring: true
      placement: {groupName: theirs}
      asgSuspendProcesses: [AZRebalance]
      updateConfig: {maxUnavailable: 2, maxUnavailablePercentage: 50}
      ssh: {allow: true}
      capacityReservation:
        capacityReservationPreference: none
        capacityReservationTarget:
          capacityReservationID: cr-0123456789abcdef0
          capacityReservationResourceGroupARN: arn:aws:resource-groups:us-west-2:111122223333:group/theirs
      iam:
        instanceRoleARN: $ROLE
        instanceRoleName: named
        instanceRolePermissionsBoundary: $POLICY
        attachPolicyARNs: [$POLICY]
        attachPolicy: &policy {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "s3:GetObject", Resource: "*"}]}
        withAddonPolicies:
          {albIngress: true, appMesh: true, appMeshPreview: true, autoScaler: true, awsLoadBalancerController: true,
           certManager: true, cloudWatch: true, ebs: true, efs: true, externalDNS: true, fsx: true, imageBuilder: true, xRay: true}
    refused: {ssh: {enableSsm: false}}
  - in: *groups
    around: {vpc: {id: $VPC}}
    given:
      name: a
      amiFamily: AmazonLinux2023
      instanceType: c5n.9xlarge
      ssh: {allow: true}
      taints: [{key: a, effect: NoSchedule}]
      additionalVolumes: [{volumeName: /dev/xvdc}]
      capacityReservation: {capacityReservationTarget: {capacityReservationID: cr-0123456789abcdef0}}
    changes:
      ami: $IMAGE
      efaEnabled: true
      propagateASGTags: true
      securityGroups: {attachIDs: [$GROUP]}
      ssh: {publicKeyPath: other.pub, publicKey: $PUBLIC_KEY, publicKeyName: theirs, sourceSecurityGroupIds: [$GROUP], sourceCIDRs: [1.2.3.4/32]}
      taints: [{key: b, value: c, effect: NoExecute}]
      additionalVolumes: [{<<: *volume, volumeName: /dev/xvdd, snapshotID: snap-0123456789abcdef0}]
      instanceMarketOptions: {marketType: capacity-block}
  - in: *groups
    given: {name: a, ssh: {allow: false}}
    changes: {ssh: {publicKeyName: theirs}}
  - in: *groups
    given: {name: a, amiFamily: Bottlerocket}
    changes: {bottlerocket: {enableAdminContainer: true, settings: {motd: hello}}}
  - in: *groups
    given: {name: a, instanceSelector: {vCPUs: 4, allow: '^(m6.|c6i|g5|inf2)\.(large|xlarge)'}}
    changes: {instanceSelector: {vCPUs: 2, memory: 16GiB, gpus: 1, neuron_devices: 1, cpuArchitecture: arm64, allow: ^m6i, deny: ^m6i}}
  - in: managedNodeGroups[]
    given: {name: a}
    changes: {instanceTypes: [m6i.large, m7i.large], spot: true, releaseVersion: 1.35.0-20261210, nodeRepairConfig: {enabled: true}}
    refused: {iam: {instanceProfileARN: $PROFILE}, securityGroups: {withShared: true, withLocal: true}}
  - in: managedNodeGroups[]
    given:
      name: a
      launchTemplate: {id: $TEMPLATE}
      nodeRepairConfig:
        enabled: true
        nodeRepairConfigOverrides: [{nodeMonitoringCondition: A, nodeUnhealthyReason: B, minRepairWaitTimeMins: 10, repairAction: Replace}]
    changes:
      launchTemplate: {id: $TEMPLATE_2, version: "2"}
      nodeRepairConfig:
        maxUnhealthyNodeThresholdCount: 2
        maxUnhealthyNodeThresholdPercentage: 20
        maxParallelNodesRepairedCount: 2
        maxParallelNodesRepairedPercentage: 20
        nodeRepairConfigOverrides: [{nodeMonitoringCondition: C, nodeUnhealthyReason: D, minRepairWaitTimeMins: 20, repairAction: Reboot}]
  - in: nodeGroups[]
    given: {name: a, instancesDistribution: {instanceTypes: [t3.large]}, asgMetricsCollection: [{granularity: 1Minute}]}
    changes:
      iam: {instanceProfileARN: $PROFILE}
      securityGroups: {withShared: false, withLocal: false}
      instancesDistribution:
        {instanceTypes: [t3a.large], maxPrice: 0.5, onDemandBaseCapacity: 1, onDemandPercentageAboveBaseCapacity: 50,
         spotInstancePools: 3, spotAllocationStrategy: capacity-optimized, capacityRebalance: true}
      asgMetricsCollection: [{metrics: [GroupMinSize]}]
      cpuCredits: unlimited
      classicLoadBalancerNames: [theirs]
      targetGroupARNs: ["arn:aws:elasticloadbalancing:us-west-2:111122223333:targetgroup/theirs/0123456789abcdef"]
      clusterDNS: 169.254.20.10
      kubeletExtraConfig: {maxPods: 20}
      maxInstanceLifetime: 86400
  - in: nodeGroups[]
    given: {name: a, instanceType: m5.xlarge}
    changes: {enclaveEnabled: true, asgMetricsCollection: [{granularity: 1Minute}]}
    refused: {containerRuntime: dockerd}
  - around: {vpc: {id: $VPC}}
    given: {fargateProfiles: [{name: a, selectors: [{namespace: a}]}]}
    changes:
      fargateProfiles: [{name: b, selectors: [{namespace: b, labels: *tags}], podExecutionRoleARN: $ROLE, subnets: [$PRIVATE_A], tags: *tags}]
      iam: {fargatePodExecutionRoleARN: $ROLE, fargatePodExecutionRolePermissionsBoundary: $POLICY}

  # Access

  - in: accessConfig
    given:
      accessEntries:
        - principalARN: $ROLE
          accessPolicies: [{policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy", accessScope: {type: cluster}}]
        - principalARN: arn:aws:iam::111122223333:role/b
          accessPolicies: [{policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy", accessScope: {type: namespace, namespaces: [a]}}]
        - principalARN: $ROLE_2
    changes:
      bootstrapClusterCreatorAdminPermissions: false
      accessEntries:
        - {kubernetesGroups: [a], kubernetesUsername: a}
        - principalARN: arn:aws:iam::111122223333:role/c
          accessPolicies: [{policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy", accessScope: {namespaces: [b]}}]
        - type: EC2_LINUX
  - in: accessConfig.accessEntries[]
    given:
      principalARN: $ROLE
      accessPolicies: [{policyARN: "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy", accessScope: {type: cluster}}]
    changes:
      accessPolicies: [{accessScope: {type: namespace}}]
    needs:
      accessPolicies: [{accessScope: {namespaces: [a]}}]
  - given: {iamIdentityMappings: [{arn: $ROLE, username: a}, {account: "111122223333"}, {serviceName: emr-containers, namespace: a}]}
    changes: {iamIdentityMappings: [{arn: $ROLE_2, username: b, groups: [b]}, {account: "444455556666"}, {namespace: b}]}
  - in: iamIdentityMappings[]
    changes: {serviceName: emr-containers}
    needs: {namespace: a}
  - in: identityProviders[]
    changes: {type: oidc}
    needs: {name: a, issuerURL: "https://a.example.com", clientID: a}
  - in: identityProviders[]
    given: {type: oidc, name: a, issuerURL: "https://a.example.com", clientID: a}
    changes:
      {name: b, issuerURL: "https://b.example.com", clientID: b, usernameClaim: b, usernamePrefix: b, groupsClaim: b,
       groupsPrefix: b, requiredClaims: *tags, tags: *tags}

  # Roles for pods, and add-ons

  - in: iam.serviceAccounts[]
    around: &oidc {iam: {withOIDC: true}}
    given: {metadata: {name: a}, attachPolicyARNs: &readOnly ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"]}
    changes:
      metadata: {name: b, namespace: b, labels: *tags, annotations: *tags}
      attachPolicyARNs: [$POLICY]
      attachPolicy: *policy
      wellKnownPolicies: &wellKnown
        {autoScaler: true, awsLoadBalancerController: true, certManager: true, ebsCSIController: true,
         efsCSIController: true, externalDNS: true, imageBuilder: true}
      roleName: named
      roleOnly: true
      permissionsBoundary: $POLICY
      subjectPattern: a-*
      tags: *tags
  - in: iam.serviceAccounts[]
    around: *oidc
    given: {metadata: {name: a}, attachRoleARN: $ROLE}
    changes: {attachRoleARN: $ROLE_2}
  - in: &pods iam.podIdentityAssociations[] addons[].podIdentityAssociations[]
    around: &addon {addons: [{name: aws-ebs-csi-driver}]}
    given: &pod {namespace: kube-system, serviceAccountName: ebs-csi-controller-sa, permissionPolicy: *policy}
    changes:
      serviceAccountName: b
      roleName: named
      permissionsBoundaryARN: $POLICY
      permissionPolicyARNs: [$POLICY]
      permissionPolicy: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: "s3:PutObject", Resource: "*"}]}
      permissionPolicyName: named
      wellKnownPolicies: *wellKnown
      tags: *tags
  - in: *pods
    around: *addon
    given: {namespace: kube-system, serviceAccountName: ebs-csi-controller-sa, roleARN: $ROLE}
    changes: {roleARN: $ROLE_2}
  - in: iam.podIdentityAssociations[]
    given: {<<: *pod, disableSessionTags: true}
    changes: {namespace: b, createServiceAccount: true, targetRoleARN: $ROLE, disableSessionTags: false, policy: '{"Statement": []}'}
  - in: addons[].podIdentityAssociations[]
    around: *addon
    given: *pod
    refused: {namespace: b, createServiceAccount: true, targetRoleARN: $ROLE, disableSessionTags: true, policy: '{"Statement": []}'}
  - in: addons[]
    around: *oidc
    given: {name: aws-ebs-csi-driver}
    changes:
      name: aws-efs-csi-driver
      version: latest
      configurationValues: "a: b"
      resolveConflicts: PRESERVE
      namespaceConfig: {namespace: b}
      tags: *tags
      serviceAccountRoleARN: $ROLE
      attachPolicyARNs: [$POLICY]
      attachPolicy: *policy
      permissionsBoundary: $POLICY
      useDefaultPodIdentityAssociations: true
    asked: {publishers: [a-publisher], types: [a-type], owners: [an-owner]}
  - in: addons[]
    around: *oidc
    given: {name: adot}
    changes: {wellKnownPolicies: *wellKnown}

  # Users, roles, groups and grants

  - in: iam.users[]
    given: {name: a}
    changes:
      name: b
      accessKey: {secretName: named, key: $KEY}
      <<: &principal {awsName: named, path: /team/, permissionsBoundary: $POLICY, attachPolicyARNs: [$POLICY], attachPolicy: *policy, tags: *tags}
  - in: iam.roles[]
    given: {name: a, trust: &trust {principals: [$ROLE], oidc: {issuer: "https://a.example.com", subjects: [a]}}}
    changes:
      name: b
      trust: {principals: [$ROLE_2], externalID: theirs, oidc: {issuer: "https://b.example.com", audience: b, subjects: [b]}}
      <<: &role {<<: *principal, description: b, maxSessionSeconds: 7200}
  - in: iam.users[] iam.roles[] iam.groups[]
    around: {iam: {roles: [{name: one, trust: *trust}]}}
    given: {name: one, clusterAccess: [{access: view, namespaces: [a]}]}
    changes: {name: two, kubernetesGroups: [a], clusterAccess: [{access: edit, namespaces: [b]}]}
  - in: iam.users[] iam.roles[] iam.groups[]
    around: {iam: {roles: [{name: one, trust: *trust}]}}
    given: {name: one, clusterAccess: [{access: view, namespaces: [a]}]}
    changes: {clusterAccess: [{allNamespaces: true}]}
    needs: {clusterAccess: [{namespaces: []}]}
  - in: iam.users[] iam.roles[] iam.serviceAccounts[] iam.podIdentityAssociations[] addons[].podIdentityAssociations[]
    around:
      iam:
        withOIDC: true
        users: [{name: a}]
        roles: [{name: a, trust: *trust}]
        serviceAccounts: [{metadata: {name: a}, attachPolicyARNs: *readOnly}]
        podIdentityAssociations: [{namespace: b, serviceAccountName: b, permissionPolicyARNs: *readOnly}]
      addons: [{name: aws-ebs-csi-driver, podIdentityAssociations: [*pod]}]
      buckets: &two [{name: a}, {name: b}]
      queues: *two
      secrets: *two
      registries: *two
      keys: *two
      fileSystems: *two
      dnsZones: [{name: a, domain: a.example.com}, {name: b, domain: b.example.com}]
      databases:
        - &database {name: a, engine: postgres, instanceClass: db.t4g.small, iamAuthentication: true}
        - {<<: *database, name: b}
    given:
      grants:
        - {bucket: a, access: read}
        - {queue: a, access: send}
        - {secret: a, access: read}
        - {secretPrefix: a/, access: read}
        - {registry: a, access: pull}
        - {zone: a, access: read}
        - {key: a, access: use}
        - {database: a, access: connect, user: a}
        - {fileSystem: a, access: read}
    changes:
      grants:
        [{bucket: b, access: write, prefix: b/}, {queue: b}, {secret: b}, {secretPrefix: b/}, {registry: b}, {zone: b},
         {key: b}, {database: b, user: b}, {fileSystem: b}]

  # Karpenter

  - in: karpenter
    around: {<<: *oidc, managedNodeGroups: [{name: a}]}
    given: {version: 1.14.1}
    changes:
      version: 0.31.0
      namespace: b
      serviceAccountName: b
      createServiceAccount: true
      identity: podIdentity
      defaultInstanceProfile: named
      withSpotInterruptionQueue: true
      discoveryTags: false
      tags: *tags
      controller:
        <<: *role
        roleARN: $ROLE
        subjectPattern: b-*
        policyName: named
        policyPath: /team/
        policyDescription: b
        amiParameterARNs: ["arn:aws:ssm:us-west-2:111122223333:parameter/images/*"]
      nodes: {<<: *role, roleARN: $ROLE, nodeGroup: a, attachCNIPolicy: false, instanceProfile: false, accessEntry: false, windows: true}
  - in: karpenter
    given: {version: 1.14.1, withSpotInterruptionQueue: true, interruptionQueue: {key: a}}
    around: {keys: *two}
    changes: {interruptionQueue: {awsName: named, key: b, dataKeyReuseSeconds: 600, ruleNamePrefix: named}}

  # Data

  - in: keys[] buckets[] queues[] registries[] secrets[] fileSystems[]
    given: {name: a}
    changes: {name: b, awsName: named, tags: *tags}
  - in: buckets[] queues[] registries[] secrets[] fileSystems[]
    given: {name: a}
    changes: {key: $KEY}
  - in: keys[] buckets[] queues[] registries[]
    given: {name: a}
    changes: {policyStatements: [{Effect: Deny, Principal: {AWS: $ROLE}, Action: "*"}]}
  - in: keys[]
    given: {name: a}
    changes: {description: b, rotation: false, owners: [$ROLE], administrators: [$ROLE], users: [$ROLE]}
  - in: buckets[]
    given:
      name: a
      lifecycle: [{name: a, transitions: [{afterDays: 30, storageClass: GLACIER}]}]
      cors: [{origins: ["https://a.example.com"], methods: [GET]}]
    changes:
      versioning: false
      blockPublicAccess: false
      requireTLS: false
      lifecycle:
        - {name: b, prefix: b/, expireAfterDays: 400, expireOldVersionsAfterDays: 9, abortUploadsAfterDays: 9,
           transitions: [{afterDays: 60, storageClass: STANDARD_IA}]}
      cors: [{origins: ["https://b.example.com"], methods: [PUT], headers: [b], exposeHeaders: [b], maxAgeSeconds: 9}]
  - in: queues[]
    given: {name: a, fifo: true, deadLetter: {}}
    changes:
      {fifo: false, contentBasedDeduplication: true, visibilityTimeoutSeconds: 9, retentionSeconds: 90, delaySeconds: 9,
       receiveWaitSeconds: 9, requireTLS: false, deadLetter: {maxReceives: 9, retentionSeconds: 900000}}
  - in: registries[]
    given: {name: a}
    changes: {scanOnPush: false, immutableTags: true, keepLast: 9, expireUntaggedAfterDays: 9}
  - in: secrets[]
    given: {name: a, generate: {}}
    changes: {description: b, generate: {length: 9, symbols: true}, recoveryDays: 9}
  - in: secrets[]
    given: {name: a}
    changes: {fromEnv: PATH}
  - given:
      dnsZones:
        - name: a
          domain: a.once.example.com
          records: [{name: a, type: CNAME, values: [a.example.com]}, {name: b, type: A, alias: {target: a.example.com, zoneID: Z1}}]
        - {name: once, domain: once.example.com}
        - {name: twice, domain: twice.example.com, existing: true, id: $ZONE, records: [{name: a, type: TXT, values: [a]}]}
    changes:
      dnsZones:
        - name: b
          domain: b.example.com
          private: true
          parent: once
          tags: *tags
          records: [{name: c, type: TXT, values: [b.example.com], ttl: 9}, {alias: {target: b.example.com, zoneID: Z2}}]
        - existing: true
        - id: $ZONE_2
  - in: databases[]
    given: *database
    changes:
      {name: b, awsName: named, engine: mysql, version: "16", instanceClass: db.t4g.large, storageGiB: 30, maxStorageGiB: 90,
       database: b, username: b, multiAZ: true, backupRetentionDays: 9, tls: false, iamAuthentication: false,
       deletionProtection: true, parameters: {work_mem: "9000"}, key: $KEY, restoreFrom: theirs, tags: *tags}
  - in: caches[]
    given: &cache {name: a, engine: valkey, nodeType: cache.t4g.small}
    changes:
      {name: b, awsName: named, engine: redis, version: "7.2", nodeType: cache.t4g.medium, replicas: 1, tls: false,
       auth: false, backupRetentionDays: 9, key: $KEY, restoreFrom: theirs, tags: *tags}
  - in: fileSystems[]
    given: {name: a}
    changes: {throughputMode: bursting, infrequentAccessAfterDays: 7, backups: false, tls: false}
  - in: &networks databases[].network caches[].network fileSystems[].network
    around: &stores {vpc: {id: $VPC}, databases: [*database], caches: [*cache], fileSystems: [{name: a}]}
    changes: {subnetIDs: [$PRIVATE_A, $PRIVATE_B], allowSecurityGroupIDs: [$GROUP], allowCIDRs: [10.1.0.0/16]}
  - in: *networks
    around: *stores
    given: {subnets: [{az: us-west-2a, cidr: 10.9.20.0/24}, {az: us-west-2b, cidr: 10.9.21.0/24}]}
    changes: {subnets: [{az: us-west-2c, cidr: 10.9.22.0/24}]}
