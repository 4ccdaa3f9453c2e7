import json
import os

import boto3
from botocore.exceptions import ClientError

s3, sqs, ecr, kms = (boto3.client(name) for name in ("s3", "sqs", "ecr", "kms"))


def setup():
    iam = boto3.client("iam")
    return {name.upper(): iam.create_user(UserName=name)["User"]["Arn"] for name in ("admin", "worker")}


def bucket():
    (only,) = s3.list_buckets()["Buckets"]
    return {"Bucket": only["Name"]}


def queue(name):
    url = sqs.get_queue_url(QueueName=name)["QueueUrl"]
    return sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]


def repository(name):
    return ecr.describe_repositories(repositoryNames=[name])["repositories"][0]


def encryption():
    (rule,) = s3.get_bucket_encryption(**bucket())["ServerSideEncryptionConfiguration"]["Rules"]
    return rule["ApplyServerSideEncryptionByDefault"]


def statements(text):
    return {statement.get("Sid", ""): statement for statement in json.loads(text)["Statement"]}


def is_absent(call, **arguments):
    try:
        call(**arguments)
    except ClientError as error:
        return any(part in error.response["Error"]["Code"] for part in ("NoSuch", "NotFound", "NonExistent"))
    return False


def check_1():
    key = kms.describe_key(KeyId="alias/eks/shop/keys/data")["KeyMetadata"]
    assert kms.get_key_rotation_status(KeyId=key["KeyId"])["KeyRotationEnabled"]
    policy = statements(kms.get_key_policy(KeyId=key["KeyId"], PolicyName="default")["Policy"])
    assert policy["Users"]["Principal"]["AWS"] == [os.environ["WORKER"]]
    assert "kms:Decrypt" in policy["Users"]["Action"]
    assert "kms:Decrypt" not in policy["Administrators"]["Action"]

    arn = f"arn:aws:s3:::{bucket()['Bucket']}"
    assert arn.startswith("arn:aws:s3:::shop-uploads-")
    assert encryption() == {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": key["Arn"]}
    assert s3.get_bucket_versioning(**bucket())["Status"] == "Enabled"
    assert list(s3.get_public_access_block(**bucket())["PublicAccessBlockConfiguration"].values()) == [True] * 4
    tls = statements(s3.get_bucket_policy(**bucket())["Policy"])["RequireTLS"]
    assert (tls["Effect"], tls["Resource"]) == ("Deny", [arn, f"{arn}/*"])
    assert tls["Condition"] == {"Bool": {"aws:SecureTransport": "false"}}
    (rule,) = s3.get_bucket_lifecycle_configuration(**bucket())["Rules"]
    assert (rule["Filter"], rule["Expiration"]["Days"]) == ({"Prefix": "tmp/"}, 90)
    assert rule["Transitions"] == [{"Days": 30, "StorageClass": "STANDARD_IA"}]
    assert s3.get_bucket_cors(**bucket())["CORSRules"][0]["AllowedMethods"] == ["GET", "PUT"]

    jobs, dead = queue("jobs"), queue("jobs-dead")
    assert jobs["SqsManagedSseEnabled"] == dead["SqsManagedSseEnabled"] == "true"
    assert (jobs["VisibilityTimeout"], dead["MessageRetentionPeriod"]) == ("30", "1209600")
    assert json.loads(jobs["RedrivePolicy"]) == {"deadLetterTargetArn": dead["QueueArn"], "maxReceiveCount": 3}
    written = statements(jobs["Policy"])[""]
    assert (written["Resource"], written["Condition"]["ArnEquals"]) == (jobs["QueueArn"], {"aws:SourceArn": arn})
    assert statements(dead["Policy"])["RequireTLS"]["Resource"] == dead["QueueArn"]
    assert queue("orders.fifo")["KmsMasterKeyId"] == key["Arn"]

    assert repository("shop/api")["imageScanningConfiguration"]["scanOnPush"]
    rules = json.loads(ecr.get_lifecycle_policy(repositoryName="shop/api")["lifecyclePolicyText"])["rules"]
    assert [rule["selection"]["countNumber"] for rule in rules] == [7, 10]
    assert os.environ["WORKER"] in ecr.get_repository_policy(repositoryName="shop/api")["policyText"]


def drift():
    s3.delete_public_access_block(**bucket())
    s3.delete_bucket_policy(**bucket())
    s3.delete_bucket_tagging(**bucket())
    s3.put_bucket_versioning(**bucket(), VersioningConfiguration={"Status": "Suspended"})
    sqs.set_queue_attributes(
        QueueUrl=sqs.get_queue_url(QueueName="jobs")["QueueUrl"], Attributes={"VisibilityTimeout": "1"}
    )
    sqs.delete_queue(QueueUrl=sqs.get_queue_url(QueueName="orders.fifo")["QueueUrl"])
    ecr.delete_lifecycle_policy(repositoryName="shop/api")


def check_2():
    key = kms.describe_key(KeyId="alias/shop-data")["KeyMetadata"]
    assert key["Description"] == "Shop data"
    assert not kms.get_key_rotation_status(KeyId=key["KeyId"])["KeyRotationEnabled"]

    assert encryption() == {"SSEAlgorithm": "AES256"}
    assert s3.get_bucket_versioning(**bucket())["Status"] == "Suspended"
    public = statements(s3.get_bucket_policy(**bucket())["Policy"])[""]
    assert public["Resource"] == f"arn:aws:s3:::{bucket()['Bucket']}/public/*"
    assert is_absent(s3.get_bucket_cors, **bucket())
    assert is_absent(s3.get_bucket_lifecycle_configuration, **bucket())

    jobs, orders = queue("jobs"), queue("orders.fifo")
    assert (jobs["KmsMasterKeyId"], jobs["VisibilityTimeout"], jobs["DelaySeconds"]) == (key["Arn"], "300", "5")
    assert not jobs.get("Policy") and not jobs.get("RedrivePolicy")
    assert is_absent(sqs.get_queue_url, QueueName="jobs-dead")
    assert orders["SqsManagedSseEnabled"] == orders["ContentBasedDeduplication"] == "true"

    assert repository("shop/api")["imageTagMutability"] == "IMMUTABLE"
    assert is_absent(ecr.get_repository_policy, repositoryName="shop/api")
    assert repository("shop/web")["encryptionConfiguration"] == {"encryptionType": "KMS", "kmsKey": key["Arn"]}
