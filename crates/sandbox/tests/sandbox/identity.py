"""The rules of IAM, KMS and Logs, from an empty account back to an empty account."""

import json

from aws import MANAGED, client, delete_role, iam, refused, role

kms, logs = client("kms"), client("logs")


def policy(size: int) -> str:
    statement = {"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::" + "x" * size}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


role("app", "ec2", "AmazonEKS_CNI_Policy")
assert iam.get_role(RoleName="app")["Role"]["AssumeRolePolicyDocument"]["Statement"][0]["Effect"] == "Allow"
refused("EntityAlreadyExists", role, name="APP", service="ec2")
refused("NoSuchEntity", iam.attach_role_policy, RoleName="app", PolicyArn=MANAGED + "AmazonEBSCSIDriverPolicy")
refused("DeleteConflict", iam.delete_role, RoleName="app")
iam.tag_role(RoleName="app", Tags=[{"Key": "a", "Value": "b"}])
iam.update_role(RoleName="app", Description="new", MaxSessionDuration=7200)
iam.put_role_permissions_boundary(RoleName="app", PermissionsBoundary=MANAGED + "PowerUserAccess")
found = iam.get_role(RoleName="app")["Role"]
assert (found["Tags"], found["Description"], found["MaxSessionDuration"]) == ([{"Key": "a", "Value": "b"}], "new", 7200)
assert found["PermissionsBoundary"]["PermissionsBoundaryArn"] == MANAGED + "PowerUserAccess"
iam.delete_role_permissions_boundary(RoleName="app")
assert "PermissionsBoundary" not in iam.get_role(RoleName="app")["Role"]

refused("LimitExceeded", iam.create_policy, PolicyName="big", PolicyDocument=policy(6144))
own = iam.create_policy(PolicyName="own", PolicyDocument=policy(1), Tags=[{"Key": "a", "Value": "b"}])["Policy"]["Arn"]
assert iam.get_policy(PolicyArn=own)["Policy"]["Tags"] == [{"Key": "a", "Value": "b"}]
for size in range(2, 6):
    iam.create_policy_version(PolicyArn=own, PolicyDocument=policy(size), SetAsDefault=True)
refused("LimitExceeded", iam.create_policy_version, PolicyArn=own, PolicyDocument=policy(6))
assert iam.get_policy_version(PolicyArn=own, VersionId="v5")["PolicyVersion"]["Document"] == json.loads(policy(5))
iam.attach_role_policy(RoleName="app", PolicyArn=own)
refused("DeleteConflict", iam.delete_policy, "attached", PolicyArn=own)
iam.put_role_policy(RoleName="app", PolicyName="one", PolicyDocument=policy(6000))
refused("LimitExceeded", iam.put_role_policy, RoleName="app", PolicyName="two", PolicyDocument=policy(6000))
iam.delete_role_policy(RoleName="app", PolicyName="one")
iam.create_instance_profile(InstanceProfileName="app", Tags=[{"Key": "a", "Value": "b"}])
iam.add_role_to_instance_profile(InstanceProfileName="app", RoleName="app")
assert iam.get_instance_profile(InstanceProfileName="app")["InstanceProfile"]["Tags"] == [{"Key": "a", "Value": "b"}]
refused("DeleteConflict", delete_role, "instance profile", name="app")
iam.remove_role_from_instance_profile(InstanceProfileName="app", RoleName="app")
iam.delete_instance_profile(InstanceProfileName="app")
delete_role("app")
refused("NoSuchEntity", iam.get_role, RoleName="app")
refused("DeleteConflict", iam.delete_policy, "version", PolicyArn=own)
for number in range(1, 5):
    iam.delete_policy_version(PolicyArn=own, VersionId=f"v{number}")
iam.delete_policy(PolicyArn=own)

issuer = {
    "Url": "https://issuer.example/id/1",
    "ClientIDList": ["sts.amazonaws.com"],
    "Tags": [{"Key": "a", "Value": "b"}],
}
provider = iam.create_open_id_connect_provider(**issuer)["OpenIDConnectProviderArn"]
refused("EntityAlreadyExists", iam.create_open_id_connect_provider, **issuer)
iam.add_client_id_to_open_id_connect_provider(OpenIDConnectProviderArn=provider, ClientID="other")
iam.remove_client_id_from_open_id_connect_provider(OpenIDConnectProviderArn=provider, ClientID="sts.amazonaws.com")
found = iam.get_open_id_connect_provider(OpenIDConnectProviderArn=provider)
assert (found["Url"], found["ClientIDList"], found["Tags"]) == ("issuer.example/id/1", ["other"], issuer["Tags"])
iam.delete_open_id_connect_provider(OpenIDConnectProviderArn=provider)

key = kms.create_key(Tags=[{"TagKey": "a", "TagValue": "b"}])["KeyMetadata"]
kms.enable_key_rotation(KeyId=key["KeyId"])
assert kms.get_key_rotation_status(KeyId=key["KeyId"])["KeyRotationEnabled"]
kms.create_alias(AliasName="alias/app", TargetKeyId=key["KeyId"])
refused("AlreadyExistsException", kms.create_alias, AliasName="alias/app", TargetKeyId=key["KeyId"])

logs.create_log_group(logGroupName="/app", kmsKeyId=key["Arn"], tags={"a": "b"})
refused("ResourceAlreadyExistsException", logs.create_log_group, logGroupName="/app")
refused("InvalidParameterException", logs.put_retention_policy, logGroupName="/app", retentionInDays=2)
logs.put_retention_policy(logGroupName="/app", retentionInDays=30)
logs.disassociate_kms_key(logGroupName="/app")
(group,) = logs.describe_log_groups(logGroupIdentifiers=["/app", "/absent"])["logGroups"]
assert (group["retentionInDays"], group.get("kmsKeyId")) == (30, None)
logs.tag_resource(resourceArn=group["logGroupArn"], tags={"c": "d"})
assert logs.list_tags_for_resource(resourceArn=group["logGroupArn"])["tags"] == {"a": "b", "c": "d"}
refused("ValidationException", logs.list_tags_for_resource, resourceArn=group["arn"])
logs.delete_log_group(logGroupName="/app")
refused("ResourceNotFoundException", logs.delete_log_group, logGroupName="/app")

kms.delete_alias(AliasName="alias/app")
kms.schedule_key_deletion(KeyId=key["KeyId"], PendingWindowInDays=7)
refused("KMSInvalidStateException", kms.schedule_key_deletion, KeyId=key["KeyId"])
