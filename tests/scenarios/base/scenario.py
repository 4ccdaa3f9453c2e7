import json

import boto3

eks, kms, logs, iam, ec2 = (boto3.client(name) for name in ("eks", "kms", "logs", "iam", "ec2"))
GROUP = "/aws/eks/shop/cluster"
ALIAS = "alias/eks/shop/secrets"


def cluster():
    return eks.describe_cluster(name="shop")["cluster"]


def role():
    return cluster()["roleArn"].split("/")[-1]


def vpc():
    return cluster()["resourcesVpcConfig"]["vpcId"]


def check(log_type, days, instance_type):
    key = kms.describe_key(KeyId=ALIAS)["KeyMetadata"]
    assert cluster()["encryptionConfig"][0]["provider"]["keyArn"] == key["Arn"]
    assert key["KeyState"] == "Enabled"
    assert kms.get_key_rotation_status(KeyId=key["KeyId"])["KeyRotationEnabled"]
    enabled = [setup["types"] for setup in cluster()["logging"]["clusterLogging"] if setup["enabled"]]
    assert enabled == [[log_type]]
    assert logs.describe_log_groups(logGroupNamePrefix=GROUP)["logGroups"][0]["retentionInDays"] == days
    attached = iam.list_attached_role_policies(RoleName=role())["AttachedPolicies"]
    assert "AmazonEKSClusterPolicy" in [policy["PolicyName"] for policy in attached]
    assert "eks.amazonaws.com" in json.dumps(iam.get_role(RoleName=role())["Role"]["AssumeRolePolicyDocument"])
    assert ec2.describe_vpc_attribute(VpcId=vpc(), Attribute="enableDnsHostnames")["EnableDnsHostnames"]["Value"]
    [name] = eks.list_nodegroups(clusterName="shop")["nodegroups"]
    group = eks.describe_nodegroup(clusterName="shop", nodegroupName=name)["nodegroup"]
    assert (group["status"], group["instanceTypes"]) == ("ACTIVE", [instance_type])


def check_1():
    check("audit", 7, "m5.large")


def check_2():
    check("api", 30, "m5.xlarge")


def drift():
    key = kms.describe_key(KeyId=ALIAS)["KeyMetadata"]["KeyId"]
    policy = json.loads(kms.get_key_policy(KeyId=key, PolicyName="default")["Policy"])
    policy["Statement"][0]["Sid"] = "Edited"
    kms.put_key_policy(KeyId=key, PolicyName="default", Policy=json.dumps(policy))
    kms.update_key_description(KeyId=key, Description="edited")
    kms.disable_key_rotation(KeyId=key)
    other = kms.create_key()["KeyMetadata"]["KeyId"]
    kms.update_alias(AliasName=ALIAS, TargetKeyId=other)
    for doomed in (key, other):
        kms.schedule_key_deletion(KeyId=doomed, PendingWindowInDays=7)
    logs.delete_retention_policy(logGroupName=GROUP)
    iam.detach_role_policy(RoleName=role(), PolicyArn="arn:aws:iam::aws:policy/AmazonEKSClusterPolicy")
    iam.update_role_description(RoleName=role(), Description="edited")
    trust = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    iam.update_assume_role_policy(RoleName=role(), PolicyDocument=document)
    ec2.modify_vpc_attribute(VpcId=vpc(), EnableDnsHostnames={"Value": False})
    ec2.modify_vpc_attribute(VpcId=vpc(), EnableDnsSupport={"Value": False})
