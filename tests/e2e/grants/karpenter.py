"""What Karpenter's controller may do, for the role `scaler` in a cluster with the longest name."""

import json
import os

import boto3
from evaluate import Role, documents, iam

[CLUSTER] = boto3.client("eks").list_clusters()["clusters"]
ACCOUNT = os.environ["ACCOUNT"]
EC2, OWNED = f"arn:aws:ec2:us-west-2:{ACCOUNT}", f"kubernetes.io/cluster/{CLUSTER}"

sizes = [len(json.dumps(document, separators=(",", ":"))) for document in documents("scaler")]
assert len(CLUSTER) == 100 and max(sizes) <= 6144 < sum(sizes), sizes

role = Role("scaler")
ours = {
    "StringEquals": {f"aws:ResourceTag/{OWNED}": "owned"},
    "StringLike": {"aws:ResourceTag/karpenter.sh/nodepool": "*"},
}
marked = {
    "StringEquals": {f"aws:RequestTag/{OWNED}": "owned", "aws:RequestTag/eks:eks-cluster-name": CLUSTER},
    "StringLike": {"aws:RequestTag/karpenter.sh/nodepool": "*"},
}
role.may("ec2:RunInstances ec2:CreateFleet", f"{EC2}:instance/i-1", marked).may(
    "ec2:RunInstances", f"{EC2}:subnet/subnet-1"
)
role.may("ec2:TerminateInstances", f"{EC2}:instance/i-1", ours)
role.may_not("ec2:RunInstances ec2:TerminateInstances", f"arn:aws:ec2:eu-west-1:{ACCOUNT}:instance/i-1")
role.may_not("ec2:CreateTags", f"{EC2}:subnet/subnet-1")

[profile] = iam.list_instance_profiles()["InstanceProfiles"]
role.may("iam:PassRole", profile["Roles"][0]["Arn"], {"StringEquals": {"iam:PassedToService": ["ec2.amazonaws.com"]}})
role.may_not("iam:PassRole", iam.get_role(RoleName="scaler")["Role"]["Arn"])
for action in "iam:AddRoleToInstanceProfile", "iam:DeleteInstanceProfile", "iam:TagInstanceProfile":
    [condition] = role.conditions(action, profile["Arn"])
    assert condition["StringEquals"][f"aws:ResourceTag/{OWNED}"] == "owned"

[url] = boto3.client("sqs").list_queues()["QueueUrls"]
queue = f"arn:aws:sqs:us-west-2:{ACCOUNT}:{url.split('/')[-1]}"
role.may("sqs:ReceiveMessage sqs:DeleteMessage", queue).may_not("sqs:SendMessage", queue).may_not(
    "sqs:ReceiveMessage", f"{queue}2"
)
role.may("ssm:GetParameter", f"arn:aws:ssm:us-west-2:{ACCOUNT}:parameter/images/a")
role.may_not("ssm:GetParameter", f"arn:aws:ssm:us-west-2:{ACCOUNT}:parameter/passwords/a")
