import json

import boto3

eks, iam = boto3.client("eks"), boto3.client("iam")


def association(name):
    [found] = eks.list_pod_identity_associations(clusterName="shop", namespace="web", serviceAccount=name)[
        "associations"
    ]
    return eks.describe_pod_identity_association(clusterName="shop", associationId=found["associationId"])[
        "association"
    ]


def role(name):
    return iam.get_role(RoleName=name)["Role"]


def statement(role_name, policy):
    return iam.get_role_policy(RoleName=role_name, PolicyName=policy)["PolicyDocument"]["Statement"][0]


def balancer_policy():
    [attached] = iam.list_attached_role_policies(RoleName="balancer")["AttachedPolicies"]
    return iam.get_policy(PolicyArn=attached["PolicyArn"])["Policy"]


def check_1():
    assert eks.list_addons(clusterName="shop")["addons"] == ["eks-pod-identity-agent"]
    assert association("api")["roleArn"] == role("api")["Arn"]
    assert role("api")["PermissionsBoundary"]["PermissionsBoundaryArn"].endswith("/PowerUserAccess")
    assert statement("api", "reading")["Action"] == "s3:GetObject"
    reports = association("reports")
    assert reports["disableSessionTags"] and "athena:*" in reports["policy"]
    assert statement(reports["roleArn"].split("/")[-1], "target-role")["Resource"] == reports["targetRoleArn"]
    policy = balancer_policy()
    version = iam.get_policy_version(PolicyArn=policy["Arn"], VersionId=policy["DefaultVersionId"])["PolicyVersion"]
    assert "elasticloadbalancing:CreateLoadBalancer" in json.dumps(version["Document"])


def check_2():
    assert "PermissionsBoundary" not in role("api")
    assert role("balancer")["PermissionsBoundary"]["PermissionsBoundaryArn"].endswith("/PowerUserAccess")
    assert statement("api", "reading")["Action"] == "s3:ListBucket"
    reports = association("reports")
    assert reports["roleArn"] == role("api")["Arn"]
    assert not any(reports.get(field) for field in ("targetRoleArn", "policy", "disableSessionTags"))
    condition = role("balancer")["AssumeRolePolicyDocument"]["Statement"][0]["Condition"]
    assert list(condition["StringLike"].values()) == ["system:serviceaccount:kube-system:balancer-*"]


def drift():
    # Four more versions fill the five that IAM allows.
    document = json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "*", "Resource": "*"}]})
    for _ in range(4):
        iam.create_policy_version(PolicyArn=balancer_policy()["Arn"], PolicyDocument=document, SetAsDefault=True)
    iam.delete_role_policy(RoleName="api", PolicyName="reading")
    eks.delete_pod_identity_association(clusterName="shop", associationId=association("api")["associationId"])
