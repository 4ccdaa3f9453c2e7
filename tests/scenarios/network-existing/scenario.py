from os import environ

import boto3

ec2, eks = boto3.client("ec2"), boto3.client("eks")


def setup():
    vpc = ec2.create_vpc(CidrBlock="10.9.0.0/16")["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    made = {"VPC": vpc}
    for name, zone, third in (("SUBNET_A", "a", 1), ("SUBNET_B", "b", 2), ("SPARE_B", "b", 3)):
        subnet = ec2.create_subnet(VpcId=vpc, AvailabilityZone=f"us-west-2{zone}", CidrBlock=f"10.9.{third}.0/24")
        made[name] = subnet["Subnet"]["SubnetId"]
    for name in ("API_GROUP", "NODE_GROUP"):
        made[name] = ec2.create_security_group(VpcId=vpc, GroupName=name, Description=name)["GroupId"]
    return made


def network():
    return eks.describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]


def inside():
    return [{"Name": "vpc-id", "Values": [environ["VPC"]]}]


def admitted(group):
    rules = ec2.describe_security_group_rules(Filters=[{"Name": "group-id", "Values": [group]}])["SecurityGroupRules"]
    return {
        (rule.get("CidrIpv4") or rule["ReferencedGroupInfo"]["GroupId"], rule["FromPort"])
        for rule in rules
        if not rule["IsEgress"]
    }


def check(subnets):
    assert (network()["endpointPublicAccess"], network()["endpointPrivateAccess"]) == (False, True)
    assert set(network()["subnetIds"]) == {environ[name] for name in subnets}
    theirs = ec2.describe_subnets(Filters=inside())["Subnets"] + ec2.describe_vpcs(Filters=inside())["Vpcs"]
    assert len(theirs) == 4 and not any(one.get("Tags") for one in theirs)
    assert admitted(environ["API_GROUP"]) == set()


def check_1():
    check(["SUBNET_A", "SUBNET_B"])
    cluster, api, nodes = network()["clusterSecurityGroupId"], environ["API_GROUP"], environ["NODE_GROUP"]
    assert network()["securityGroupIds"] == [api]
    assert admitted(nodes) == {(cluster, -1), (api, 22)}
    assert admitted(cluster) == {(cluster, -1), (nodes, -1), (api, 22)}
    assert ec2.describe_vpc_endpoints(Filters=inside())["VpcEndpoints"] == []


def check_2():
    check(["SUBNET_A", "SPARE_B"])
    [ours] = set(network()["securityGroupIds"]) - {environ["API_GROUP"]}
    assert len(network()["securityGroupIds"]) == 2
    assert admitted(ours) == {("10.200.0.0/16", 443)}
    assert admitted(environ["NODE_GROUP"]) == set()
    found = ec2.describe_vpc_endpoints(Filters=inside())["VpcEndpoints"]
    endpoints = {one["ServiceName"].removeprefix("com.amazonaws.us-west-2."): one for one in found}
    [main] = ec2.describe_route_tables(Filters=inside())["RouteTables"]
    assert endpoints.pop("s3")["RouteTableIds"] == [main["RouteTableId"]]
    assert set(endpoints) == {"ec2", "ecr.api", "ecr.dkr", "sts"}
    for endpoint in endpoints.values():
        assert set(endpoint["SubnetIds"]) == {environ["SUBNET_A"], environ["SUBNET_B"]}
