import json
import os

import boto3

eks, iam = boto3.client("eks"), boto3.client("iam")
POLICY = "arn:aws:eks::aws:cluster-access-policy/"


def role(name, path):
    trust = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    return iam.create_role(RoleName=name, Path=path, AssumeRolePolicyDocument=document)["Role"]["Arn"]


def setup():
    return {
        "CREATOR": boto3.client("sts").get_caller_identity()["Arn"],
        "DEVELOPER": role("AWSReservedSSO_Developer_0123456789abcdef", "/aws-reserved/sso.amazonaws.com/"),
        "MACHINES": role("machines", "/"),
    }


def of(who):
    return {"clusterName": "shop", "principalArn": os.environ[who]}


def entry(who):
    return eks.describe_access_entry(**of(who))["accessEntry"]


def scopes(who):
    policies = eks.list_associated_access_policies(**of(who))["associatedAccessPolicies"]
    return {p["policyArn"].removeprefix(POLICY): sorted(p["accessScope"].get("namespaces", [])) for p in policies}


def provider():
    config = {"type": "oidc", "name": "staff"}
    answer = eks.describe_identity_provider_config(clusterName="shop", identityProviderConfig=config)
    return answer["identityProviderConfig"]["oidc"]


def check_1():
    assert scopes("CREATOR") == {"AmazonEKSClusterAdminPolicy": []}
    assert (entry("DEVELOPER")["kubernetesGroups"], entry("DEVELOPER")["username"]) == (["developers"], "developer")
    assert scopes("DEVELOPER") == {"AmazonEKSEditPolicy": ["dev-*", "web"], "AmazonEKSViewPolicy": []}
    assert entry("MACHINES")["type"] == "EC2_LINUX"
    assert (provider()["clientId"], provider()["status"]) == ("kubernetes", "ACTIVE")


def check_2():
    assert entry("DEVELOPER")["kubernetesGroups"] == []
    assert entry("DEVELOPER")["username"].endswith("/{{SessionName}}")
    assert scopes("DEVELOPER") == {"AmazonEKSEditPolicy": []}
    assert entry("MACHINES")["type"] == "EC2_WINDOWS"
    fields = ["clientId", "usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix", "requiredClaims"]
    assert [provider()[f] for f in fields] == ["shop", "email", "staff:", "groups", "team:", {"hd": "example.com"}]


def drift():
    eks.update_access_entry(**of("DEVELOPER"), kubernetesGroups=["operators"])
    eks.associate_access_policy(
        **of("DEVELOPER"), policyArn=POLICY + "AmazonEKSEditPolicy", accessScope={"type": "cluster"}
    )
    eks.disassociate_access_policy(**of("DEVELOPER"), policyArn=POLICY + "AmazonEKSViewPolicy")
    eks.delete_access_entry(**of("MACHINES"))
