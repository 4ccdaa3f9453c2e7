import boto3

rds = boto3.client("rds")
elasticache = boto3.client("elasticache")
ec2 = boto3.client("ec2")


def database():
    [instance] = rds.describe_db_instances()["DBInstances"]
    return instance


def parameters():
    name = database()["DBParameterGroups"][0]["DBParameterGroupName"]
    listed = rds.describe_db_parameters(DBParameterGroupName=name)["Parameters"]
    return {one["ParameterName"]: one.get("ParameterValue") for one in listed}


def cache():
    [group] = elasticache.describe_replication_groups()["ReplicationGroups"]
    return group


def node():
    return elasticache.describe_cache_clusters(CacheClusterId=cache()["MemberClusters"][0])["CacheClusters"][0]


def admitted(group_id):
    """The ports and peers of a group's rules."""
    [group] = ec2.describe_security_groups(GroupIds=[group_id])["SecurityGroups"]
    return {
        (rule["FromPort"], peer.get("GroupId") or peer["CidrIp"])
        for rule in group["IpPermissions"]
        for peer in rule["UserIdGroupPairs"] + rule["IpRanges"]
    }


def cluster_network():
    return boto3.client("eks").describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]


def check_1():
    db, cluster_group = database(), cluster_network()["clusterSecurityGroupId"]
    assert (db["EngineVersion"], db["DBName"], db["Endpoint"]["Port"]) == ("16.10", "shop", 5432)
    assert db["StorageEncrypted"] and db["MasterUserSecret"] and db["CopyTagsToSnapshot"]
    assert not db["PubliclyAccessible"] and not db["DeletionProtection"]
    assert db["BackupRetentionPeriod"] == 7
    assert parameters().items() >= {"rds.force_ssl": "1", "work_mem": "8192", "max_connections": "200"}.items()
    ids = [subnet["SubnetIdentifier"] for subnet in db["DBSubnetGroup"]["Subnets"]]
    ranges = {subnet["CidrBlock"] for subnet in ec2.describe_subnets(SubnetIds=ids)["Subnets"]}
    assert ranges == {"10.0.250.0/24", "10.0.251.0/24"}
    assert admitted(db["VpcSecurityGroups"][0]["VpcSecurityGroupId"]) == {(5432, cluster_group)}

    assert cache()["AtRestEncryptionEnabled"] and not cache()["TransitEncryptionEnabled"]
    assert (node()["Engine"], node()["EngineVersion"]) == ("redis", "7.1.0")
    assert admitted(node()["SecurityGroups"][0]["SecurityGroupId"]) == {(6379, cluster_group)}


def drift():
    other = [cluster_network()["clusterSecurityGroupId"]]
    rds.modify_db_instance(
        DBInstanceIdentifier=database()["DBInstanceIdentifier"],
        PubliclyAccessible=True,
        DeletionProtection=True,
        CopyTagsToSnapshot=False,
        DBPortNumber=5555,
        VpcSecurityGroupIds=other,
        ManageMasterUserPassword=False,
        MasterUserPassword="by-hand-123",
    )
    rds.modify_db_parameter_group(
        DBParameterGroupName=database()["DBParameterGroups"][0]["DBParameterGroupName"],
        Parameters=[{"ParameterName": "rds.force_ssl", "ParameterValue": "0", "ApplyMethod": "immediate"}],
    )
    elasticache.modify_replication_group(
        ReplicationGroupId=cache()["ReplicationGroupId"], SecurityGroupIds=other, ApplyImmediately=True
    )
    name = node()["CacheSubnetGroupName"]
    [group] = elasticache.describe_cache_subnet_groups(CacheSubnetGroupName=name)["CacheSubnetGroups"]
    elasticache.modify_cache_subnet_group(
        CacheSubnetGroupName=name, SubnetIds=[group["Subnets"][0]["SubnetIdentifier"]]
    )


def check_2():
    db = database()
    assert (db["EngineVersion"], db["DBInstanceClass"]) == ("17.5", "db.t4g.medium")
    assert (db["AllocatedStorage"], db["MaxAllocatedStorage"], db["BackupRetentionPeriod"]) == (22, 100, 14)
    assert db["MultiAZ"] and db["IAMDatabaseAuthenticationEnabled"] and not db["AutoMinorVersionUpgrade"]
    assert len(db["DBSubnetGroup"]["Subnets"]) == 3
    assert parameters()["work_mem"] == "4096"
    groups = rds.describe_db_parameter_groups()["DBParameterGroups"]
    assert [group["DBParameterGroupFamily"] for group in groups] == ["postgres17"]
    assert (5432, "10.9.0.0/16") in admitted(db["VpcSecurityGroups"][0]["VpcSecurityGroupId"])

    group = cache()
    assert (node()["Engine"], node()["EngineVersion"], group["CacheNodeType"]) == (
        "valkey",
        "8.2.0",
        "cache.t4g.medium",
    )
    assert (group["TransitEncryptionMode"], group["AuthTokenEnabled"]) == ("required", True)
    assert (len(group["MemberClusters"]), group["AutomaticFailover"], group["MultiAZ"]) == (2, "enabled", "enabled")
    assert group["SnapshotRetentionLimit"] == 7
    assert not rds.describe_db_snapshots()["DBSnapshots"] + elasticache.describe_snapshots()["Snapshots"]


def check_3():
    assert (database()["Engine"], parameters()["require_secure_transport"]) == ("mariadb", "1")
    assert [snapshot["Engine"] for snapshot in rds.describe_db_snapshots()["DBSnapshots"]] == ["postgres"]
    assert cache()["TransitEncryptionEnabled"] and not cache()["AuthTokenEnabled"]
    assert len(elasticache.describe_snapshots()["Snapshots"]) == 1
