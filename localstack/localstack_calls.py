"""Writes the calls that LocalStack implements, one service:Action a line: localstack_calls.py FILE

It reads LocalStack's source and runs none of it. A call counts if the service's provider has a handler for it or,
for the providers that fall back to moto, if moto has one.
"""

import re
import sys
import sysconfig
from pathlib import Path

import botocore.session  # type: ignore[import-not-found,import-untyped,unused-ignore]
from botocore import xform_name  # type: ignore[import-not-found,import-untyped,unused-ignore]

PACKAGES = Path(sysconfig.get_path("purelib"))
OWN_ONLY = ["dynamodb", "events", "kms", "s3", "sns", "sqs"]
WITH_MOTO = ["acm", "ec2", "iam", "logs", "resourcegroupstaggingapi", "route53", "s3control", "secretsmanager", "ssm"]


def handlers(files: list[Path]) -> set[str]:
    """The methods in these files, apart from those that only say that they are missing."""
    methods = (method for file in files for method in re.split(r"\n    def ", file.read_text())[1:])
    is_stub = re.compile(r"\n        raise NotImplementedError")
    return {method.partition("(")[0] for method in methods if not is_stub.search(method)}


def calls(service: str) -> list[str]:
    files = [PACKAGES / "localstack/services" / service / "provider.py"]
    if service in WITH_MOTO:
        files += [
            *(PACKAGES / "moto" / service).glob("responses.py"),
            *(PACKAGES / "moto" / service).glob("responses/*.py"),
        ]
    names = handlers(files)
    actions = botocore.session.get_session().get_service_model(service).operation_names
    return [f"{service}:{action}\n" for action in actions if xform_name(action) in names]


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("".join(call for service in OWN_ONLY + WITH_MOTO for call in calls(service)))
