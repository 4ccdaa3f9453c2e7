"""What each role of forms.yaml may and may not do, with the ARNs that the services themselves report."""

import os
from typing import Any

import boto3
from evaluate import Role

HERE = f"us-west-2:{os.environ['ACCOUNT']}"
KEY, OTHER_KEY = (
    boto3.client("kms").describe_key(KeyId=f"alias/eks/shop/keys/{name}")["KeyMetadata"]["Arn"]
    for name in ("data", "other")
)


def via(service: str) -> Any:
    return {"StringEquals": {"kms:ViaService": f"{service}.us-west-2.amazonaws.com"}}


def buckets() -> None:
    bucket, plain = "arn:aws:s3:::files", "arn:aws:s3:::files-plain"
    reader, writer, narrow = Role("bucket-read"), Role("bucket-write"), Role("bucket-prefix")
    for role in reader, writer:
        role.may("s3:GetObject", f"{bucket}/a/b").may("s3:ListBucket", bucket).may("kms:Decrypt", KEY, via("s3"))
        role.may_not("s3:GetObject", f"{plain}/a").may_not("s3:ListBucket", plain).may_not("kms:Decrypt", OTHER_KEY)
        role.may_not("s3:DeleteBucket s3:PutBucketPolicy", bucket).may_not(
            "s3:DeleteObjectVersion s3:PutObjectAcl", f"{bucket}/a"
        )
    reader.may_not("s3:PutObject s3:DeleteObject", f"{bucket}/a").may_not("kms:GenerateDataKey", KEY)
    writer.may("s3:PutObject s3:DeleteObject s3:AbortMultipartUpload", f"{bucket}/a").may(
        "kms:GenerateDataKey", KEY, via("s3")
    )
    narrow.may("s3:GetObject s3:PutObject", f"{plain}/in/a").may_not("s3:GetObject s3:PutObject", f"{plain}/out/a")
    narrow.may("s3:ListBucket", plain, {"StringLike": {"s3:prefix": "in/*"}}).may_not("kms:Decrypt", KEY)
    cluster = boto3.client("eks").describe_cluster(name="shop")["cluster"]["arn"]
    writer.may("eks:DescribeCluster", cluster).may_not("eks:DeleteCluster", cluster)
    reader.may_not("eks:DescribeCluster", cluster)


def queues() -> None:
    sqs = boto3.client("sqs")
    urls = sorted(sqs.list_queues()["QueueUrls"])
    queue, dead = (
        sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]["QueueArn"] for url in urls
    )
    sender, consumer = Role("queue-send"), Role("queue-consume")
    sender.may("sqs:SendMessage sqs:GetQueueUrl", queue).may("kms:GenerateDataKey kms:Decrypt", KEY, via("sqs"))
    sender.may_not("sqs:ReceiveMessage sqs:DeleteMessage", queue).may_not("sqs:SendMessage", dead)
    consumer.may("sqs:ReceiveMessage sqs:DeleteMessage sqs:ChangeMessageVisibility", queue).may(
        "kms:Decrypt", KEY, via("sqs")
    )
    consumer.may_not("sqs:SendMessage sqs:PurgeQueue sqs:DeleteQueue", queue).may_not("kms:GenerateDataKey", KEY)


def secrets() -> None:
    token, far = (
        boto3.client("secretsmanager").describe_secret(SecretId=name)["ARN"] for name in ("web/token", "far/token")
    )
    later = f"arn:aws:secretsmanager:{HERE}:secret:web/later-AbCdEf"
    get, put = "secretsmanager:GetSecretValue", "secretsmanager:PutSecretValue"
    roles = {name: Role(name) for name in ("secret-read", "secret-write", "prefix-read", "prefix-write")}
    for name, role in roles.items():
        role.may(get, token).may("kms:Decrypt", KEY, via("secretsmanager"))
        role.may_not(get, far).may_not("kms:Decrypt", OTHER_KEY).may_not("secretsmanager:DeleteSecret", token)
        if name.endswith("write"):
            role.may(put, token).may("kms:GenerateDataKey", KEY, via("secretsmanager"))
        else:
            role.may_not(put, token).may_not("kms:GenerateDataKey", KEY)
    roles["secret-write"].may_not(f"{get} secretsmanager:CreateSecret", later)
    roles["prefix-read"].may(get, later).may_not("secretsmanager:CreateSecret", later)
    roles["prefix-write"].may("secretsmanager:CreateSecret", later)


def registries() -> None:
    registry = boto3.client("ecr").describe_repositories()["repositories"][0]["repositoryArn"]
    push = "ecr:PutImage ecr:InitiateLayerUpload ecr:UploadLayerPart ecr:CompleteLayerUpload"
    for role in Role("registry-pull").may_not(push, registry), Role("registry-push").may(push, registry):
        role.may("ecr:BatchGetImage ecr:GetDownloadUrlForLayer", registry).may("ecr:GetAuthorizationToken", "*")
        role.may_not("ecr:BatchGetImage", f"{registry}-2").may_not("ecr:BatchDeleteImage", registry).may_not(
            "kms:Decrypt", KEY
        )


def zones() -> None:
    arns = {
        one["Name"]: "arn:aws:route53:::" + one["Id"][1:]
        for one in boto3.client("route53").list_hosted_zones()["HostedZones"]
    }
    zone, other, change = arns["shop.example.com."], arns["other.example.com."], "route53:ChangeResourceRecordSets"
    writer = Role("zone-write").may(change, zone).may("route53:GetChange", "arn:aws:route53:::change/C1")
    for role in Role("zone-read").may_not(change, zone), writer:
        role.may("route53:ListResourceRecordSets", zone).may("route53:ListHostedZonesByName", "*")
        role.may_not(f"{change} route53:ListResourceRecordSets", other).may_not("route53:DeleteHostedZone", zone)


def keys() -> None:
    encrypt = "kms:Encrypt kms:GenerateDataKey"
    for role in (
        Role("key-encrypt").may(encrypt, KEY).may_not("kms:Decrypt kms:ReEncryptFrom", KEY),
        Role("key-decrypt").may("kms:Decrypt", KEY).may_not(encrypt, KEY),
        Role("key-use").may(f"{encrypt} kms:Decrypt kms:ReEncryptFrom", KEY),
    ):
        role.may_not(f"{encrypt} kms:Decrypt", OTHER_KEY).may_not(
            "kms:CreateGrant kms:PutKeyPolicy kms:ScheduleKeyDeletion", KEY
        )


def databases() -> None:
    [database] = boto3.client("rds").describe_db_instances()["DBInstances"]
    logins, password = (
        f"arn:aws:rds-db:{HERE}:dbuser:{database['DbiResourceId']}",
        database["MasterUserSecret"]["SecretArn"],
    )
    get = "secretsmanager:GetSecretValue"
    Role("db-connect").may("rds-db:connect", f"{logins}/app").may_not("rds-db:connect", f"{logins}/postgres").may_not(
        get, password
    )
    of_instance = {
        "StringEquals": {"secretsmanager:ResourceTag/aws:rds:primaryDBInstanceArn": database["DBInstanceArn"]}
    }
    admin = Role("db-admin").may(get, password, of_instance).may_not("secretsmanager:PutSecretValue", password)
    admin.may_not(get, f"arn:aws:secretsmanager:{HERE}:secret:web/token-AbCdEf").may_not(
        "rds:DeleteDBInstance", database["DBInstanceArn"]
    )


def file_systems() -> None:
    files = boto3.client("efs").describe_file_systems()["FileSystems"][0]["FileSystemArn"]
    mount, write, root = (f"elasticfilesystem:Client{name}" for name in ("Mount", "Write", "RootAccess"))
    Role("files-read").may(mount, files).may_not(f"{write} {root}", files).may_not(mount, f"{files}0")
    Role("files-write").may(f"{mount} {write}", files).may_not(root, files)
    Role("files-admin").may(f"{mount} {write} {root}", files).may_not("elasticfilesystem:DeleteFileSystem", files)


for check in buckets, queues, secrets, registries, zones, keys, databases, file_systems:
    check()
