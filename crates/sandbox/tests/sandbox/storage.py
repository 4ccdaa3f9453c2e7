"""S3's conditional writes under concurrency."""

import sys
from concurrent.futures import ThreadPoolExecutor

from aws import client, refused

s3, bucket = client("s3"), f"state-{client('sts').get_caller_identity()['Account']}"
s3.create_bucket(Bucket=bucket, CreateBucketConfiguration={"LocationConstraint": "us-west-2"})
s3.put_bucket_tagging(Bucket=bucket, Tagging={"TagSet": [{"Key": "a", "Value": "b"}]})


def winners(**condition: str) -> int:
    def wins(number: int) -> bool:
        try:
            s3.put_object(Bucket=bucket, Key="a/lease", Body=f"{condition}{number}", **condition)
        except s3.exceptions.ClientError as error:
            assert error.response["Error"]["Code"] == "PreconditionFailed", error
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        return sum(pool.map(wins, range(8)))


assert winners(IfNoneMatch="*") == int(sys.argv[1])
assert winners(IfMatch=s3.head_object(Bucket=bucket, Key="a/lease")["ETag"]) == int(sys.argv[1])
assert [entry["Key"] for entry in s3.list_objects_v2(Bucket=bucket, Prefix="a/")["Contents"]] == ["a/lease"]
if sys.argv[1] == "1":
    refused("PreconditionFailed", s3.delete_object, Bucket=bucket, Key="a/lease", IfMatch='"0"')
s3.delete_object(Bucket=bucket, Key="a/lease", IfMatch=s3.head_object(Bucket=bucket, Key="a/lease")["ETag"])
