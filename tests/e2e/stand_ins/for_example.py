"""Makes an example runnable: something real for each placeholder, and a living value for each that AWS lacks.

Takes the example's config as JSON. Prints the text to replace, as a JSON map. Key files go below HOME.
"""

import ipaddress
import json
import re
import sys
from functools import cache
from pathlib import Path

import boto3
import make

VERSION = "1.35"
# Ubuntu is the living family whose images still have the `/etc/eks/bootstrap.sh` that scripts for AL2 call.
NOT_OFFERED = {"AmazonLinux2": "Ubuntu2404", "Terminate": "Replace", "Restart": "Reboot"}
NOT_OFFERED |= {"p3.2xlarge": "g5.2xlarge", "p3.8xlarge": "g5.12xlarge"}

config = json.loads(sys.argv[1])
groups = config["managedNodeGroups"] + config["nodeGroups"]
swaps = {}


def values(tree, field=None):
    """Every text of the config, with the name of its field."""
    if isinstance(tree, dict):
        for name, value in tree.items():
            yield from values(value, name)
    elif isinstance(tree, list):
        for item in tree:
            yield from values(item, field)
    elif isinstance(tree, str):
        yield field, tree


def their_vpc():
    """The VPC and subnets that the file describes, if it points at any."""
    section = config["vpc"]
    wanted = [(side, key, one) for side, keyed in section["subnets"].items() for key, one in keyed.items()]
    wanted += [("public", "", {"id": subnet}) for subnet in section["controlPlaneSubnetIDs"]]
    if not section.get("id") and not any(one.get("id") for *_, one in wanted):
        return None
    whole = ipaddress.ip_network(section.get("cidr") or "10.9.0.0/16")
    taken = [ipaddress.ip_network(one["cidr"]) for *_, one in wanted if one.get("cidr")]
    free = (str(block) for block in whole.subnets(new_prefix=24) if not any(map(block.overlaps, taken)))
    vpc = make.Vpc(str(whole), next(free))
    swaps[section.get("id")] = vpc.id
    for index, (side, key, one) in enumerate(wanted):
        zone = one.get("az") or (key if key.startswith(make.REGION) else make.REGION + "abc"[index % 3])
        swaps[one.get("id")] = vpc.subnet(side, zone, one.get("cidr") or next(free))
    return vpc.id


@cache
def vpc_for_groups():
    """Groups and load balancers must be in the cluster's VPC, so a file that names some and no VPC is given one."""
    if vpc:
        return vpc
    made = make.Vpc("10.9.0.0/16", "10.9.0.0/24")
    for index, (side, zone) in enumerate((side, zone) for side in ("public", "private") for zone in "abc"):
        made.subnet(side, make.REGION + zone, f"10.9.{index + 1}.0/24")
    swaps["kind: ClusterConfig"] = f"kind: ClusterConfig\nvpc: {{id: {made.id}}}"
    return made.id


def stand_in(field, value):
    if field == "targetRoleARN":  # Meant to be in another account.
        return None
    if iam := re.fullmatch(r"arn:aws:iam::?\d+:(role|user|policy)/.*", value):
        return getattr(make, iam[1])()
    if value.startswith("arn:aws:kms:"):
        return make.key()
    if field == "volumeKmsKeyID":
        return make.key().split("/")[-1]
    if field == "targetGroupARNs":
        return make.target_group(vpc_for_groups())
    if field == "classicLoadBalancerNames":
        return make.classic_load_balancer(value, vpc_for_groups())
    if field == "publicKeyName":
        return make.key_pair(value)
    if value.startswith("sg-"):
        return make.security_group(vpc_for_groups())
    if value.startswith("lt-"):
        return make.launch_template(max(int((g.get("launchTemplate") or {}).get("version") or 1) for g in groups))
    if value.startswith("ami-"):
        [family] = {group["amiFamily"] for group in groups if group.get("ami") == value}
        return make.image(NOT_OFFERED.get(family, family), VERSION)
    return NOT_OFFERED.get(value)


version = config["metadata"].get("version")
offered = [one["clusterVersion"] for one in boto3.client("eks").describe_cluster_versions()["clusterVersions"]]
if version and version not in offered:
    swaps[version] = VERSION
vpc = their_vpc()
for field, value in values(config):
    if value not in swaps:
        swaps[value] = stand_in(field, value)
for ssh in (group["ssh"] for group in groups):
    path = Path(ssh.get("publicKeyPath") or Path.home() / ".ssh/id_rsa.pub")
    assert path.is_relative_to(Path.home()), path
    path.parent.mkdir(exist_ok=True)
    path.write_text(make.public_key())
print(json.dumps({old: new for old, new in swaps.items() if old and new}))
