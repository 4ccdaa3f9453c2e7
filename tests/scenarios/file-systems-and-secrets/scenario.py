import json

import boto3

efs = boto3.client("efs")
secrets = boto3.client("secretsmanager")


def file_system():
    [found] = efs.describe_file_systems()["FileSystems"]
    return found


def mount_targets():
    return efs.describe_mount_targets(FileSystemId=file_system()["FileSystemId"])["MountTargets"]


def cluster_group():
    return boto3.client("eks").describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]["clusterSecurityGroupId"]


def value(name):
    return secrets.get_secret_value(SecretId=name)["SecretString"]


def key_arn():
    kms = boto3.client("kms")
    [alias] = [one for one in kms.list_aliases()["Aliases"] if not one["AliasName"].startswith("alias/aws/")]
    return kms.describe_key(KeyId=alias["AliasName"])["KeyMetadata"]["Arn"]


def check_1():
    found = file_system()
    assert found["Encrypted"] and found["ThroughputMode"] == "elastic"
    assert efs.describe_backup_policy(FileSystemId=found["FileSystemId"])["BackupPolicy"]["Status"] == "ENABLED"
    policy = json.loads(efs.describe_file_system_policy(FileSystemId=found["FileSystemId"])["Policy"])
    denials = [statement["Condition"] for statement in policy["Statement"] if statement["Effect"] == "Deny"]
    assert denials == [{"Bool": {"aws:SecureTransport": "false"}}]
    assert sorted(target["AvailabilityZoneName"] for target in mount_targets()) == ["us-west-2a", "us-west-2b"]
    for target in mount_targets():
        ids = efs.describe_mount_target_security_groups(MountTargetId=target["MountTargetId"])["SecurityGroups"]
        [group] = boto3.client("ec2").describe_security_groups(GroupIds=ids)["SecurityGroups"]
        [rule] = group["IpPermissions"]
        assert (rule["FromPort"], rule["UserIdGroupPairs"][0]["GroupId"]) == (2049, cluster_group())

    assert len(value("shop/session")) == 48 and value("shop/session").isalnum()
    assert not secrets.describe_secret(SecretId="shop/theirs").get("VersionIdsToStages")


def drift():
    first, second = (target["MountTargetId"] for target in mount_targets())
    efs.delete_mount_target(MountTargetId=first)
    efs.modify_mount_target_security_groups(MountTargetId=second, SecurityGroups=[cluster_group()])
    efs.delete_file_system_policy(FileSystemId=file_system()["FileSystemId"])
    secrets.delete_secret(SecretId="shop/session")


def check_2():
    found = file_system()
    assert found["ThroughputMode"] == "bursting"
    assert efs.describe_backup_policy(FileSystemId=found["FileSystemId"])["BackupPolicy"]["Status"] == "DISABLED"
    rules = efs.describe_lifecycle_configuration(FileSystemId=found["FileSystemId"])["LifecyclePolicies"]
    assert rules == [{"TransitionToIA": "AFTER_1_DAY"}]
    assert len(value("shop/session")) == 48, "a value is generated once"
    assert secrets.describe_secret(SecretId="shop/session")["KmsKeyId"] == key_arn()
    assert len(value("shop/theirs")) == 32 and not value("shop/theirs").isalnum()
    assert "DeletedDate" in secrets.describe_secret(SecretId="shop/old")


def check_3():
    assert file_system()["KmsKeyId"] == key_arn() and len(mount_targets()) == 2
    assert secrets.describe_secret(SecretId="shop/session").get("KmsKeyId") != key_arn()
    assert "DeletedDate" in secrets.describe_secret(SecretId="shop/theirs")
    assert "DeletedDate" not in secrets.describe_secret(SecretId="team/token")
