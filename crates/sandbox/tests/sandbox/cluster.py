"""A cluster's life, from an empty account back to an empty account."""

import base64
from typing import Any

from aws import NODE_POLICIES, client, cluster, delete_role, ec2, eks, iam, network, refused, role, where

autoscaling, logs, ssm = client("autoscaling"), client("logs"), client("ssm")
INVALID, IN_USE = "InvalidParameterException", "ResourceInUseException"
C = {"clusterName": "c"}


def succeeds(answer: Any, **owner: str) -> None:
    assert answer["update"]["status"] == "InProgress"
    update = eks.describe_update(name="c", updateId=answer["update"]["id"], **owner)["update"]
    assert update["status"] == "Successful", update


def group(name: str) -> Any:
    return eks.describe_nodegroup(**C, nodegroupName=name)["nodegroup"]


def addon_status(name: str) -> Any:
    return eks.describe_addon(**C, addonName=name)["addon"]["status"]


net = network()
request = {"name": "c", "roleArn": "arn:aws:iam::123456789012:role/x", "resourcesVpcConfig": {"subnetIds": net.subnets}}
refused(INVALID, eks.create_cluster, "does not exist", **request)
refused(INVALID, eks.create_cluster, "between 33 and 126", **request, clientRequestToken="short")
refused(INVALID, eks.create_cluster, "pattern", **{**request, "name": "-c"})
assert cluster(net, bootstrapSelfManagedAddons=False)["status"] == "CREATING"
found = eks.describe_cluster(name="c")["cluster"]
assert (found["status"], found["kubernetesNetworkConfig"]["serviceIpv4Cidr"]) == ("ACTIVE", "172.20.0.0/16")
refused("DependencyViolation", ec2.delete_security_group, GroupId=found["resourcesVpcConfig"]["clusterSecurityGroupId"])

audit = {"logging": {"clusterLogging": [{"types": ["audit"], "enabled": True}]}}
refused(INVALID, eks.update_cluster_config, "Only one type", name="c", **audit, deletionProtection=True)
succeeds(eks.update_cluster_config(name="c", **audit))
refused(INVALID, eks.update_cluster_config, "No changes needed", name="c", **audit)
refused(INVALID, eks.update_cluster_config, "Unsupported", name="c", accessConfig={"authenticationMode": "CONFIG_MAP"})
refused(INVALID, eks.update_cluster_config, "already at", name="c", resourcesVpcConfig={"subnetIds": net.subnets[::-1]})

# Nodes need a route out and a CNI; coredns needs nodes.
node_role = role("node", "ec2", *NODE_POLICIES)
nodes = {**C, "subnets": net.subnets, "nodeRole": node_role}
eks.create_addon(**C, addonName="coredns")
for missing in ("no route out", "no CNI"):
    eks.create_nodegroup(**nodes, nodegroupName="early")
    assert group("early")["status"] == "CREATE_FAILED" and missing in group("early")["health"]["issues"][0]["message"]
    eks.delete_nodegroup(**C, nodegroupName="early")
    if missing == "no route out":
        net.open()
assert addon_status("coredns") == "DEGRADED"
identity = {"serviceAccount": "aws-node", "roleArn": role("cni", "pods.eks")}
eks.create_addon(**C, addonName="vpc-cni", podIdentityAssociations=[identity])
refused(IN_USE, eks.create_pod_identity_association, **C, namespace="kube-system", **identity)
ec2.create_launch_template(LaunchTemplateName="managed", LaunchTemplateData={"InstanceType": "m7g.large"})
templated = {**nodes, "nodegroupName": "n", "launchTemplate": {"name": "managed"}}
refused(INVALID, eks.create_nodegroup, "not a valid instance type", **templated)
eks.create_nodegroup(**templated, amiType="AL2023_ARM_64_STANDARD")
assert (group("n")["status"], addon_status("coredns")) == ("ACTIVE", "ACTIVE")
image = "/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/arm64/standard/recommended/"
assert group("n")["releaseVersion"] == ssm.get_parameter(Name=image + "release_version")["Parameter"]["Value"]
refused(IN_USE, eks.create_access_entry, **C, principalArn=node_role, type="EC2_LINUX")
autoscaling.set_desired_capacity(
    AutoScalingGroupName=group("n")["resources"]["autoScalingGroups"][0]["name"], DesiredCapacity=1
)
refused(
    INVALID, eks.update_nodegroup_config, "greater than desired", **C, nodegroupName="n", scalingConfig={"minSize": 2}
)

# One minor version at a time, nodes in step.
refused(INVALID, eks.update_cluster_version, name="c", version="1.37")
succeeds(eks.update_cluster_version(name="c", version="1.36"))
refused("InvalidRequestException", eks.update_cluster_version, name="c", version="1.37")
assert len(eks.list_insights(**C, filter={"statuses": ["ERROR"]})["insights"]) == 1
succeeds(eks.update_nodegroup_version(**C, nodegroupName="n", version="1.36"), nodegroupName="n")
(offer,) = eks.describe_addon_versions(addonName="coredns", kubernetesVersion="1.36")["addons"]
(default,) = (version for version in offer["addonVersions"] if version["compatibilities"][0]["defaultVersion"])
succeeds(eks.update_addon(**C, addonName="coredns", addonVersion=default["addonVersion"]), addonName="coredns")
succeeds(eks.update_cluster_version(name="c", version="1.37"))
refused(IN_USE, eks.delete_cluster, "nodegroups attached", name="c")
eks.delete_nodegroup(**C, nodegroupName="n")

# Self-managed nodes join once their role has an entry.
iam.create_instance_profile(InstanceProfileName="node")
iam.add_role_to_instance_profile(InstanceProfileName="node", RoleName="node")
image_id = ssm.get_parameter(Name=image + "image_id")["Parameter"]["Value"]
assert ec2.describe_images(ImageIds=[image_id])["Images"][0]["Architecture"] == "arm64"
data = {"ImageId": image_id, "InstanceType": "m7g.large", "IamInstanceProfile": {"Name": "node"}}
ec2.create_placement_group(GroupName="near", Strategy="cluster")
data["Placement"] = {"GroupName": "near"}
ec2.create_launch_template(
    LaunchTemplateName="own", LaunchTemplateData={**data, "UserData": base64.b64encode(b"name: c").decode()}
)
G = {"AutoScalingGroupName": "own"}
template = {"LaunchTemplateName": "own", "Version": "1"}
autoscaling.create_auto_scaling_group(
    **G, MinSize=1, MaxSize=2, LaunchTemplate=template, VPCZoneIdentifier=net.subnets[0]
)
assert addon_status("coredns") == "DEGRADED"
eks.create_access_entry(**C, principalArn=node_role, type="EC2_LINUX")
assert addon_status("coredns") == "ACTIVE"
before = autoscaling.describe_auto_scaling_instances()["AutoScalingInstances"]
autoscaling.start_instance_refresh(**G)
assert autoscaling.describe_instance_refreshes(**G)["InstanceRefreshes"][0]["Status"] == "Successful"
assert autoscaling.describe_auto_scaling_instances()["AutoScalingInstances"][0]["InstanceId"] != before[0]["InstanceId"]
refused("ResourceInUse", autoscaling.delete_auto_scaling_group, **G)
refused("InvalidPlacementGroup.InUse", ec2.delete_placement_group, GroupName="near")
assert ec2.describe_instances(Filters=where("tag:aws:autoscaling:groupName", "own"))["Reservations"]
autoscaling.delete_auto_scaling_group(**G, ForceDelete=True)
ec2.delete_placement_group(GroupName="near")
iam.remove_role_from_instance_profile(InstanceProfileName="node", RoleName="node")
iam.delete_instance_profile(InstanceProfileName="node")

fargate = {**C, "fargateProfileName": "f", "selectors": [{"namespace": "default"}]}
refused(
    INVALID,
    eks.create_fargate_profile,
    "private subnet",
    **fargate,
    podExecutionRoleArn=role("pods", "eks-fargate-pods"),
)

private = ec2.create_subnet(VpcId=net.vpc, CidrBlock="10.0.9.0/24")["Subnet"]["SubnetId"]
eks.create_fargate_profile(
    **fargate, podExecutionRoleArn=iam.get_role(RoleName="pods")["Role"]["Arn"], subnets=[private]
)
assert eks.describe_fargate_profile(**C, fargateProfileName="f")["fargateProfile"]["status"] == "ACTIVE"
refused("DependencyViolation", ec2.delete_subnet, SubnetId=private)
eks.delete_fargate_profile(**C, fargateProfileName="f")
ec2.delete_subnet(SubnetId=private)

compute = {"computeConfig": {"enabled": True, "nodePools": ["system"], "nodeRoleArn": node_role}}
refused(INVALID, eks.update_cluster_config, "together", name="c", **compute)
balancing, storage = {"elasticLoadBalancing": {"enabled": True}}, {"blockStorage": {"enabled": True}}
assert addon_status("coredns") == "DEGRADED"
succeeds(eks.update_cluster_config(name="c", **compute, kubernetesNetworkConfig=balancing, storageConfig=storage))
assert addon_status("coredns") == "ACTIVE"

key = client("kms").create_key()["KeyMetadata"]["Arn"]
encryption = [{"resources": ["secrets"], "provider": {"keyArn": key}}]
succeeds(eks.associate_encryption_config(**C, encryptionConfig=encryption))
assert eks.describe_cluster(name="c")["cluster"]["encryptionConfig"] == encryption
client("kms").schedule_key_deletion(KeyId=key)
oidc = {"identityProviderConfigName": "sso", "issuerUrl": "https://sso.example", "clientId": "k"}
succeeds(eks.associate_identity_provider_config(**C, oidc=oidc))
(provider,) = eks.list_identity_provider_configs(**C)["identityProviderConfigs"]
succeeds(eks.disassociate_identity_provider_config(**C, identityProviderConfig=provider))
refused("ResourceNotFoundException", eks.describe_identity_provider_config, **C, identityProviderConfig=provider)

# EKS makes the log group again if it is deleted before the cluster.
logs.delete_log_group(logGroupName="/aws/eks/c/cluster")
assert eks.delete_cluster(name="c")["cluster"]["status"] == "DELETING"
refused("ResourceNotFoundException", eks.describe_cluster, name="c")
logs.delete_log_group(logGroupName="/aws/eks/c/cluster")
for name in ("managed", "own"):
    ec2.delete_launch_template(LaunchTemplateName=name)
for name in ("cluster", "node", "cni", "pods"):
    delete_role(name)
net.delete()
