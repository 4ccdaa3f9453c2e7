from ipaddress import ip_network

import boto3

ec2, eks = boto3.client("ec2"), boto3.client("eks")


def cluster():
    return eks.describe_cluster(name="shop")["cluster"]


def ipv6(item):
    [association] = item["Ipv6CidrBlockAssociationSet"]
    return ip_network(association["Ipv6CidrBlock"])


def routes(subnet):
    filters = [{"Name": "association.subnet-id", "Values": [subnet["SubnetId"]]}]
    [table] = ec2.describe_route_tables(Filters=filters)["RouteTables"]
    targets = {}
    for route in table["Routes"]:
        target = route.get("GatewayId") or route.get("NatGatewayId") or route["EgressOnlyInternetGatewayId"]
        targets[route.get("DestinationCidrBlock") or route["DestinationIpv6CidrBlock"]] = target.split("-")[0]
    return targets["0.0.0.0/0"], targets["::/0"]


def check(start, extra):
    network = cluster()["resourcesVpcConfig"]
    assert cluster()["kubernetesNetworkConfig"]["ipFamily"] == "ipv6"
    [vpc] = ec2.describe_vpcs(Filters=[{"Name": "tag:Name", "Values": ["shop/vpc"]}])["Vpcs"]
    assert (vpc["VpcId"], vpc["CidrBlock"]) == (network["vpcId"], f"{start}.0.0/16")
    subnets = ec2.describe_subnets(SubnetIds=network["subnetIds"])["Subnets"]
    public, private = sorted(subnets, key=lambda subnet: subnet["AvailabilityZone"])
    assert (public["CidrBlock"], private["CidrBlock"]) == (f"{start}.0.0/24", f"{start}.16.0/20")
    assert [ipv6(public), ipv6(private)] == list(ipv6(vpc).subnets(new_prefix=64))[:2]
    assert public["AssignIpv6AddressOnCreation"] and private["AssignIpv6AddressOnCreation"]
    assert (routes(public), routes(private)) == (("igw", "igw"), ("nat", "eigw"))
    [group] = ec2.describe_security_groups(GroupIds=network["securityGroupIds"])["SecurityGroups"]
    admitted = {one["CidrIpv6"] for rule in group["IpPermissions"] for one in rule["Ipv6Ranges"]}
    assert admitted == {str(ipv6(vpc)), *extra}
    return str(ipv6(vpc))


def check_1():
    check("10.10", ["2001:db8:1::/48"])


def check_2():
    assert check("10.20", []) == "2001:db8:0:120::/60"


def drift():
    [gateway] = ec2.describe_egress_only_internet_gateways()["EgressOnlyInternetGateways"]
    ec2.delete_egress_only_internet_gateway(EgressOnlyInternetGatewayId=gateway["EgressOnlyInternetGatewayId"])
