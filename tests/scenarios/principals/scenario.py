import json
import os
import time

import boto3

eks, iam, secrets = boto3.client("eks"), boto3.client("iam"), boto3.client("secretsmanager")
PREFIX = f"arn:aws:iam::{os.environ['ACCOUNT']}:"
GITHUB = "token.actions.githubusercontent.com"


def setup():
    iam.create_group(GroupName="Ops")
    iam.create_user(UserName="alice")
    iam.add_user_to_group(GroupName="Ops", UserName="alice")
    iam.create_open_id_connect_provider(Url="https://gitlab.example.com", ClientIDList=["shop"])


def access(principal):
    found = eks.list_associated_access_policies(clusterName="shop", principalArn=PREFIX + principal)
    scopes = {one["policyArn"].split("/")[-1]: one["accessScope"] for one in found["associatedAccessPolicies"]}
    return {name: sorted(scope.get("namespaces", [])) or scope["type"] for name, scope in scopes.items()}


def only_key(secret):
    [key] = iam.list_access_keys(UserName="ci")["AccessKeyMetadata"]
    value = json.loads(secrets.get_secret_value(SecretId=secret)["SecretString"])
    assert key["Status"] == "Active" and value["AWS_ACCESS_KEY_ID"] == key["AccessKeyId"]
    assert len(value["AWS_SECRET_ACCESS_KEY"]) == 40
    return key["AccessKeyId"]


def providers():
    return sorted(
        one["Arn"].split("/")[-1] for one in iam.list_open_id_connect_providers()["OpenIDConnectProviderList"]
    )


def check_1():
    only_key("shop/users/ci")
    assert iam.get_user(UserName="ci")["User"]["PermissionsBoundary"]["PermissionsBoundaryArn"].endswith("UserAccess")
    assert access("user/robots/ci") == {"AmazonEKSEditPolicy": ["web"]}
    assert access("role/deploy") == {"AmazonEKSViewPolicy": "cluster"}
    assert access("user/alice") == {"AmazonEKSAdminPolicy": ["web"]}
    role = iam.get_role(RoleName="deploy")["Role"]
    by_token, by_principal = role["AssumeRolePolicyDocument"]["Statement"]
    assert role["MaxSessionDuration"] == 7200
    assert by_token["Principal"] == {"Federated": f"{PREFIX}oidc-provider/{GITHUB}"}
    assert by_token["Condition"] == {
        "StringEquals": {f"{GITHUB}:aud": "sts.amazonaws.com"},
        "StringLike": {f"{GITHUB}:sub": ["repo:acme/shop:*"]},
    }
    assert by_principal["Principal"] == {"AWS": [PREFIX + "user/robots/ci"]}
    assert by_principal["Condition"] == {"StringEquals": {"sts:ExternalId": "from-ci"}}
    assert providers() == ["gitlab.example.com", GITHUB]


def check_2():
    only_key("pipelines/ci")
    assert "PermissionsBoundary" not in iam.get_user(UserName="ci")["User"]
    assert len(iam.list_attached_user_policies(UserName="ci")["AttachedPolicies"]) == 2
    assert access("user/robots/ci") == {"AmazonEKSEditPolicy": ["jobs", "web"]}
    entries = eks.list_access_entries(clusterName="shop")["accessEntries"]
    assert not {PREFIX + "user/alice", PREFIX + "role/deploy"} & set(entries)
    role = iam.get_role(RoleName="deploy")["Role"]
    assert (role["MaxSessionDuration"], role["Description"]) == (3600, "Deploys the shop")
    assert providers() == ["gitlab.example.com"]
    theirs = iam.get_open_id_connect_provider(OpenIDConnectProviderArn=PREFIX + "oidc-provider/gitlab.example.com")
    assert not theirs.get("Tags")


def drift():
    key = only_key("shop/users/ci")
    iam.update_access_key(UserName="ci", AccessKeyId=key, Status="Inactive")
    # What a run leaves that stopped between making a key and storing it.
    iam.tag_user(UserName="ci", Tags=[{"Key": "eksctl-rs:making-access-key", "Value": f"{int(time.time())} {key}"}])
    iam.create_access_key(UserName="ci")
    for policy in iam.list_attached_user_policies(UserName="ci")["AttachedPolicies"]:
        iam.detach_user_policy(UserName="ci", PolicyArn=policy["PolicyArn"])
