import json
import os

import boto3

ec2, eks, events, iam, sqs = (boto3.client(name) for name in ("ec2", "eks", "events", "iam", "sqs"))
ACCOUNT = os.environ["ACCOUNT"]
QUEUE = f"arn:aws:sqs:us-west-2:{ACCOUNT}:warnings"
DISCOVERY = [{"Name": "tag:karpenter.sh/discovery", "Values": ["shop"]}]


def setup():
    statement = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    iam.create_role(RoleName="given", AssumeRolePolicyDocument=trust)


def queue():
    url = sqs.get_queue_url(QueueName="warnings")["QueueUrl"]
    return sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]


def attached(role):
    return sorted(
        one["PolicyArn"].split(":policy")[1]
        for one in iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]
    )


def entry_type(role):
    entry = eks.describe_access_entry(clusterName="shop", principalArn=f"arn:aws:iam::{ACCOUNT}:role/{role}")
    return entry["accessEntry"]["type"]


def check_rules(count):
    rules = events.list_rules(NamePrefix="warn-")["Rules"]
    assert len(rules) == count and all(rule["State"] == "ENABLED" for rule in rules)
    for rule in rules:
        assert [target["Arn"] for target in events.list_targets_by_rule(Rule=rule["Name"])["Targets"]] == [QUEUE]
    pattern = json.loads(events.describe_rule(Name="warn-spot-interruption")["EventPattern"])
    assert pattern == {"source": ["aws.ec2"], "detail-type": ["EC2 Spot Instance Interruption Warning"]}
    allow, deny = json.loads(queue()["Policy"])["Statement"]
    assert sorted(allow["Condition"]["ArnEquals"]["aws:SourceArn"]) == sorted(rule["Arn"] for rule in rules)
    assert (deny["Effect"], deny["Condition"]) == ("Deny", {"Bool": {"aws:SecureTransport": "false"}})


def check_1():
    check_rules(4)
    assert (queue()["SqsManagedSseEnabled"], queue()["MessageRetentionPeriod"]) == ("true", "300")
    assert attached("scaler") == [f"/platform/scaler-{part}" for part in ("instances", "profiles", "reading")]
    assert (
        iam.get_policy(PolicyArn=f"arn:aws:iam::{ACCOUNT}:policy/platform/scaler-reading")["Policy"]["Description"]
        == "Scales"
    )
    [listed] = eks.list_pod_identity_associations(
        clusterName="shop", namespace="kube-system", serviceAccount="karpenter"
    )["associations"]
    association = eks.describe_pod_identity_association(clusterName="shop", associationId=listed["associationId"])[
        "association"
    ]
    assert association["roleArn"] == f"arn:aws:iam::{ACCOUNT}:role/platform/scaler"
    assert eks.list_addons(clusterName="shop")["addons"] == ["eks-pod-identity-agent"]
    assert {"/AmazonEKSWorkerNodePolicy", "/AmazonEKS_CNI_Policy"} < set(attached("fleet"))
    role = iam.get_role(RoleName="fleet")["Role"]
    assert "PermissionsBoundary" in role and {"Key": "part", "Value": "karpenter"} in role["Tags"]
    assert iam.get_instance_profile(InstanceProfileName="fleet")["InstanceProfile"]["Roles"][0]["RoleName"] == "fleet"
    assert entry_type("fleet") == "EC2_LINUX"
    assert [subnet["MapPublicIpOnLaunch"] for subnet in ec2.describe_subnets(Filters=DISCOVERY)["Subnets"]] == [
        False,
        False,
    ]
    [group] = ec2.describe_security_groups(Filters=DISCOVERY)["SecurityGroups"]
    assert (
        group["GroupId"] == eks.describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]["clusterSecurityGroupId"]
    )
    iam.get_role(RoleName="AWSServiceRoleForEC2Spot")


def check_2():
    check_rules(5)
    assert queue()["KmsDataKeyReusePeriodSeconds"] == "600"
    key_policy = boto3.client("kms").get_key_policy(KeyId=queue()["KmsMasterKeyId"], PolicyName="default")["Policy"]
    assert {"Service": "events.amazonaws.com"} in [one["Principal"] for one in json.loads(key_policy)["Statement"]]
    [extra] = iam.get_role_policy(RoleName="scaler", PolicyName="permissions")["PolicyDocument"]["Statement"]
    assert extra["Resource"] == queue()["KmsMasterKeyId"]
    [trust] = iam.get_role(RoleName="scaler")["Role"]["AssumeRolePolicyDocument"]["Statement"]
    assert "system:serviceaccount:karpenter:karpenter" in trust["Condition"]["StringEquals"].values()
    assert not eks.list_pod_identity_associations(clusterName="shop")["associations"]
    [profile] = iam.list_instance_profiles()["InstanceProfiles"]
    assert profile["Roles"][0]["RoleName"] == "given" and entry_type("given") == "EC2_WINDOWS" and not attached("given")
    assert not ec2.describe_subnets(Filters=DISCOVERY)["Subnets"]
    assert not ec2.describe_security_groups(Filters=DISCOVERY)["SecurityGroups"]


def drift():
    events.put_rule(Name="warn-spot-interruption", EventPattern='{"source": ["aws.s3"]}', State="DISABLED")
    events.put_targets(Rule="warn-health", Targets=[{"Id": "queue", "Arn": QUEUE + "-other"}])
    events.remove_targets(Rule="warn-rebalance", Ids=["queue"])
    events.delete_rule(Name="warn-rebalance")
