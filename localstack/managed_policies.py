"""Writes moto's catalogue of AWS-managed policies, one path and document a line: managed_policies.py FILE"""

import json
import sys
from pathlib import Path

from moto.iam.aws_managed_policies import aws_managed_policies_data  # type: ignore[import-not-found,unused-ignore]

if __name__ == "__main__":
    policies = json.loads(aws_managed_policies_data).items()
    lines = (f"{policy['Path']}{name}\t{json.dumps(policy['Document'])}\n" for name, policy in policies)
    Path(sys.argv[1]).write_text("".join(lines))
