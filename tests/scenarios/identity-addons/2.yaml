apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-2, version: "1.35"}
availabilityZones: [us-west-2a, us-west-2b]
vpc: {nat: {gateway: Disable}}
addonsConfig: {disableDefaultAddons: true}
addons:
  - {name: vpc-cni, version: latest, resolveConflicts: preserve}
  - name: aws-ebs-csi-driver
    podIdentityAssociations:
      - {namespace: kube-system, serviceAccountName: ebs-csi-controller-sa, roleName: disks, wellKnownPolicies: {ebsCSIController: true}}
  - {name: kube-state-metrics, namespaceConfig: {namespace: monitoring}}
