"""Databases, caches and secrets, from an empty account back to an empty account."""

from aws import client, ec2, network, refused

rds, cache, secrets = client("rds"), client("elasticache"), client("secretsmanager")
net = network()
net.open()
group = ec2.create_security_group(GroupName="data", Description="data", VpcId=net.vpc)["GroupId"]

rds.create_db_subnet_group(DBSubnetGroupName="db", DBSubnetGroupDescription="db", SubnetIds=net.subnets)
database = {"DBInstanceIdentifier": "db"}
created = rds.create_db_instance(
    **database,
    Engine="postgres",
    DBInstanceClass="db.t4g.micro",
    AllocatedStorage=20,
    MasterUsername="app",
    MasterUserPassword="not-a-secret",
    DBSubnetGroupName="db",
    VpcSecurityGroupIds=[group],
    Tags=[{"Key": "a", "Value": "b"}],
)
assert created["DBInstance"]["DBInstanceStatus"] == "creating"
(found,) = rds.describe_db_instances(**database)["DBInstances"]
assert (found["DBInstanceStatus"], found["TagList"]) == ("available", [{"Key": "a", "Value": "b"}])
refused("InvalidParameterCombination", rds.modify_db_instance, **database, ApplyImmediately=True)
refused("DependencyViolation", ec2.delete_security_group, GroupId=group)
refused("DependencyViolation", ec2.delete_subnet, SubnetId=net.subnets[0])
refused("InvalidDBSubnetGroupStateFault", rds.delete_db_subnet_group, DBSubnetGroupName="db")
assert rds.delete_db_instance(**database, SkipFinalSnapshot=True)["DBInstance"]["DBInstanceStatus"] == "deleting"
refused("DBInstanceNotFound", rds.describe_db_instances, **database)
rds.delete_db_subnet_group(DBSubnetGroupName="db")

cache.create_cache_subnet_group(CacheSubnetGroupName="kv", CacheSubnetGroupDescription="kv", SubnetIds=net.subnets)
replicas = {"ReplicationGroupId": "kv"}
cache.create_replication_group(
    **replicas,
    ReplicationGroupDescription="kv",
    Engine="valkey",
    CacheNodeType="cache.t4g.micro",
    NumCacheClusters=1,
    CacheSubnetGroupName="kv",
    SecurityGroupIds=[group],
)
assert cache.describe_replication_groups(**replicas)["ReplicationGroups"][0]["Status"] == "available"
refused("CacheSubnetGroupInUse", cache.delete_cache_subnet_group, CacheSubnetGroupName="kv")
cache.delete_replication_group(**replicas)
cache.delete_cache_subnet_group(CacheSubnetGroupName="kv")

secrets.create_secret(Name="s", SecretString="x")
secrets.delete_secret(SecretId="s")
refused("InvalidRequestException", secrets.create_secret, "scheduled for deletion", Name="s", SecretString="x")
ec2.delete_security_group(GroupId=group)
net.delete()
