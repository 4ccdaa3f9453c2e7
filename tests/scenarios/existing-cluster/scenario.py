import json
import os

import boto3

ec2, eks, iam = (boto3.client(name) for name in ("ec2", "eks", "iam"))


def setup():
    vpc = ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    for attribute in ("EnableDnsSupport", "EnableDnsHostnames"):
        ec2.modify_vpc_attribute(VpcId=vpc, **{attribute: {"Value": True}})
    subnets = [
        ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.9.{index}.0/24", AvailabilityZone=zone)["Subnet"]["SubnetId"]
        for index, zone in enumerate(["us-west-2a", "us-west-2b"])
    ]
    trust = {"Effect": "Allow", "Principal": {"Service": "eks.amazonaws.com"}, "Action": "sts:AssumeRole"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    role = iam.create_role(RoleName="theirs", AssumeRolePolicyDocument=document)["Role"]["Arn"]
    iam.attach_role_policy(RoleName="theirs", PolicyArn="arn:aws:iam::aws:policy/AmazonEKSClusterPolicy")
    eks.create_cluster(
        name="theirs",
        version="1.35",
        roleArn=role,
        resourcesVpcConfig={"subnetIds": subnets},
        accessConfig={"authenticationMode": "API"},
    )
    eks.get_waiter("cluster_active").wait(name="theirs", WaiterConfig={"Delay": 1})
    issuer = eks.describe_cluster(name="theirs")["cluster"]["identity"]["oidc"]["issuer"]
    provider = iam.create_open_id_connect_provider(Url=issuer, ClientIDList=["sts.amazonaws.com"])
    return {"PROVIDER": provider["OpenIDConnectProviderArn"]}


def check_1():
    cluster = eks.describe_cluster(name="theirs")["cluster"]
    (group,) = ec2.describe_security_groups(GroupIds=[cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]])[
        "SecurityGroups"
    ]
    assert not cluster.get("tags")
    assert "team" not in [tag["Key"] for tag in group["Tags"]]
    assert not iam.get_open_id_connect_provider(OpenIDConnectProviderArn=os.environ["PROVIDER"]).get("Tags")
    assert eks.list_addons(clusterName="theirs")["addons"] == ["eks-pod-identity-agent"]
    assert len(eks.list_pod_identity_associations(clusterName="theirs")["associations"]) == 1

    (trust,) = iam.get_role(RoleName="trainer")["Role"]["AssumeRolePolicyDocument"]["Statement"]
    assert trust["Principal"] == {"Federated": os.environ["PROVIDER"]}
    (name,) = iam.list_role_policies(RoleName="trainer")["PolicyNames"]
    (statement,) = iam.get_role_policy(RoleName="trainer", PolicyName=name)["PolicyDocument"]["Statement"]
    (bucket,) = boto3.client("s3").list_buckets()["Buckets"]
    assert statement["Resource"] == f"arn:aws:s3:::{bucket['Name']}/${{aws:userid}}/*"
