"""Makes what `fields/table.yaml` names with `$`, and prints the names with their values."""

import json
from pathlib import Path

import boto3
import make

eks, rds, caches, route53 = (boto3.client(name) for name in ("eks", "rds", "elasticache", "route53"))
SOON = {"WaiterConfig": {"Delay": 1}}

vpc = make.Vpc("10.9.0.0/16", "10.9.0.0/24")
made = {"VPC": vpc.id, "IMAGE": make.image("AmazonLinux2023", "1.35"), "PROFILE": make.instance_profile()}
for index, (side, zone) in enumerate((side, zone) for side in ("public", "private") for zone in "abc"):
    made[f"{side}_{zone}".upper()] = vpc.subnet(side, make.REGION + zone, f"10.9.{index + 1}.0/24")
for suffix in ("", "_2"):
    made["GROUP" + suffix] = make.security_group(vpc.id)
    made["ROLE" + suffix] = make.role()
    made["TEMPLATE" + suffix] = make.launch_template(2)
    zone = route53.create_hosted_zone(Name="twice.example.com", CallerReference=make.fresh_name())
    made["ZONE" + suffix] = zone["HostedZone"]["Id"].split("/")[-1]
route53.create_hosted_zone(Name="once.example.com", CallerReference=make.fresh_name())
made |= {"POLICY": make.policy(), "KEY": make.key(), "PUBLIC_KEY": make.public_key()}
make.key_pair("theirs")
(Path.home() / ".ssh").mkdir()
for path in (".ssh/id_rsa.pub", "other.pub"):
    (Path.home() / path).write_text(make.public_key())
for name in ("one", "two"):
    make.iam.create_group(GroupName=name)
    make.iam.add_user_to_group(GroupName=name, UserName=make.user().split("/")[-1])

subnets = [made["PRIVATE_A"], made["PRIVATE_B"]]
eks.create_cluster(name="theirs", version="1.35", roleArn=made["ROLE"], resourcesVpcConfig={"subnetIds": subnets})
eks.get_waiter("cluster_active").wait(name="theirs", **SOON)

rds.create_db_subnet_group(DBSubnetGroupName="theirs", DBSubnetGroupDescription="theirs", SubnetIds=subnets)
rds.create_db_instance(
    DBInstanceIdentifier="theirs",
    DBSubnetGroupName="theirs",
    DBInstanceClass="db.t4g.small",
    Engine="postgres",
    AllocatedStorage=20,
    StorageEncrypted=True,
    MasterUsername="postgres",
    ManageMasterUserPassword=True,
)
rds.get_waiter("db_instance_available").wait(DBInstanceIdentifier="theirs", **SOON)
rds.delete_db_instance(DBInstanceIdentifier="theirs", FinalDBSnapshotIdentifier="theirs")

caches.create_cache_subnet_group(CacheSubnetGroupName="theirs", CacheSubnetGroupDescription="theirs", SubnetIds=subnets)
caches.create_replication_group(
    ReplicationGroupId="theirs",
    ReplicationGroupDescription="theirs",
    CacheSubnetGroupName="theirs",
    CacheNodeType="cache.t4g.small",
    Engine="valkey",
    TransitEncryptionEnabled=True,
)
caches.get_waiter("replication_group_available").wait(ReplicationGroupId="theirs", **SOON)
caches.delete_replication_group(ReplicationGroupId="theirs", FinalSnapshotIdentifier="theirs")
print(json.dumps(made))
