import boto3

eks, ec2, iam = (boto3.client(name) for name in ("eks", "ec2", "iam"))


def profiles():
    names = eks.list_fargate_profiles(clusterName="shop")["fargateProfileNames"]
    described = (eks.describe_fargate_profile(clusterName="shop", fargateProfileName=name) for name in sorted(names))
    return [answer["fargateProfile"] for answer in described]


def check_1():
    jobs, system = profiles()
    assert (jobs["selectors"], jobs["tags"]["team"]) == ([{"namespace": "jobs", "labels": {"size": "small"}}], "data")
    assert system["selectors"][0]["namespace"] == "kube-*"
    subnets = ec2.describe_subnets(SubnetIds=jobs["subnets"])["Subnets"]
    assert [subnet["MapPublicIpOnLaunch"] for subnet in subnets] == [False, False]
    role = jobs["podExecutionRoleArn"].split("/")[-1]
    [trust] = iam.get_role(RoleName=role)["Role"]["AssumeRolePolicyDocument"]["Statement"]
    assert trust["Condition"]["ArnLike"]["aws:SourceArn"].endswith(":fargateprofile/shop/*")
    [policy] = iam.list_attached_role_policies(RoleName=role)["AttachedPolicies"]
    assert policy["PolicyName"] == "AmazonEKSFargatePodExecutionRolePolicy"


def drift():
    eks.untag_resource(resourceArn=profiles()[0]["fargateProfileArn"], tagKeys=["team"])
    eks.delete_fargate_profile(clusterName="shop", fargateProfileName="system")


def check_2():
    [jobs] = profiles()
    assert jobs["fargateProfileName"].startswith("jobs-")
    assert [selector["namespace"] for selector in jobs["selectors"]] == ["jobs", "reports"]
