import boto3

ec2, eks = boto3.client("ec2"), boto3.client("eks")
FIRST = {
    "public-us-west-2b": "10.40.0.0/19",
    "public-us-west-2c": "10.40.32.0/19",
    "private-us-west-2b": "10.40.64.0/19",
    "private-us-west-2c": "10.40.96.0/19",
}


def network():
    return eks.describe_cluster(name="shop")["cluster"]["resourcesVpcConfig"]


def inside():
    return [{"Name": "vpc-id", "Values": [network()["vpcId"]]}]


def tags(item):
    return {tag["Key"]: tag["Value"] for tag in item["Tags"]}


def subnets():
    return {tags(one)["Name"].removeprefix("shop/"): one for one in ec2.describe_subnets(Filters=inside())["Subnets"]}


def table(subnet):
    filters = [{"Name": "association.subnet-id", "Values": [subnet["SubnetId"]]}]
    [found] = ec2.describe_route_tables(Filters=filters)["RouteTables"]
    return found


def way_out(subnet):
    routes = [route for route in table(subnet)["Routes"] if route.get("DestinationCidrBlock") == "0.0.0.0/0"]
    assert all(route["State"] == "active" for route in routes)
    return next((route.get("NatGatewayId") or route["GatewayId"] for route in routes), None)


def gateways():
    return [one for one in ec2.describe_nat_gateways(Filters=inside())["NatGateways"] if one["State"] == "available"]


def gateway_in(subnet):
    [found] = [one["NatGatewayId"] for one in gateways() if one["SubnetId"] == subnet["SubnetId"]]
    return found


def endpoints():
    found = ec2.describe_vpc_endpoints(Filters=inside())["VpcEndpoints"]
    return {one["ServiceName"].split(".")[-1]: one for one in found if one["State"] == "available"}


def admitted(group):
    rules = ec2.describe_security_group_rules(Filters=[{"Name": "group-id", "Values": [group]}])["SecurityGroupRules"]
    return {
        (rule["CidrIpv4"], rule["IpProtocol"], rule["FromPort"], rule["ToPort"], rule["Description"])
        for rule in rules
        if not rule["IsEgress"] and "CidrIpv4" in rule
    }


def cluster_group():
    return ec2.describe_security_groups(GroupIds=[network()["clusterSecurityGroupId"]])["SecurityGroups"][0]


def ids(found, side=""):
    return {subnet["SubnetId"] for name, subnet in found.items() if name.startswith(side)}


def check_endpoints(found):
    s3, sts = endpoints()["s3"], endpoints()["sts"]
    assert set(s3["RouteTableIds"]) == {table(subnet)["RouteTableId"] for subnet in found.values()}
    assert (set(sts["SubnetIds"]), sts["PrivateDnsEnabled"]) == (ids(found, "private"), True)
    [group] = sts["Groups"]
    assert admitted(group["GroupId"]) == {("10.40.0.0/16", "tcp", 443, 443, "The VPC")}


def check_1():
    found = subnets()
    assert {name: subnet["CidrBlock"] for name, subnet in found.items()} == FIRST
    for name, subnet in found.items():
        public = name.startswith("public")
        assert (subnet["MapPublicIpOnLaunch"], subnet["AssignIpv6AddressOnCreation"]) == (public, False)
        assert tags(subnet)["kubernetes.io/role/" + ("elb" if public else "internal-elb")] == "1"
        assert len(subnet["Ipv6CidrBlockAssociationSet"]) == 1
        assert way_out(subnet).startswith("igw-" if public else gateway_in(found["public-us-west-2b"]))
    assert ec2.describe_internet_gateways()["InternetGateways"][0]["Attachments"][0]["VpcId"] == network()["vpcId"]
    assert set(network()["subnetIds"]) == ids(found)
    assert admitted(network()["securityGroupIds"][0]) == {("10.40.0.0/16", "tcp", 443, 443, "Kubernetes API")}
    assert admitted(cluster_group()["GroupId"]) == {
        ("10.1.0.0/16", "tcp", 9100, 9100, "metrics"),
        ("10.1.0.0/16", "icmp", -1, -1, "ping"),
    }
    assert tags(cluster_group())["team"] == "web"
    check_endpoints(found)


def check_2():
    found = subnets()
    added = {"public-us-west-2a": "10.40.128.0/19", "private-us-west-2a": "10.40.160.0/19"}
    assert {name: subnet["CidrBlock"] for name, subnet in found.items()} == FIRST | added
    for name, subnet in found.items():
        assert subnet["PrivateDnsNameOptionsOnLaunch"]["HostnameType"] == "resource-name"
        assert not subnet["Ipv6CidrBlockAssociationSet"]
        if name.startswith("private"):
            assert way_out(subnet) == gateway_in(found[name.replace("private", "public")])
    assert set(network()["subnetIds"]) == ids(found, "private") - ids(found, "private-us-west-2a")
    assert {rule[0] for rule in admitted(network()["securityGroupIds"][0])} == {"10.40.0.0/16", "172.16.0.0/12"}
    assert admitted(cluster_group()["GroupId"]) == {
        ("10.1.0.0/16", "tcp", 9100, 9100, "From Prometheus"),
        ("10.1.0.0/16", "udp", 33434, 33534, "ping"),
    }
    assert tags(cluster_group())["team"] == "shop"
    check_endpoints(found)


def check_3():
    found = subnets()
    assert {name: subnet["CidrBlock"] for name, subnet in found.items()} == FIRST
    assert way_out(found["private-us-west-2b"]) is None
    assert (gateways(), ec2.describe_addresses()["Addresses"], endpoints()) == ([], [], {})
    assert admitted(cluster_group()["GroupId"]) == set()
    assert "team" not in tags(cluster_group())


def drift():
    found = subnets()
    public, private = found["public-us-west-2b"], found["private-us-west-2b"]
    ec2.delete_nat_gateway(NatGatewayId=gateway_in(public))
    ec2.detach_internet_gateway(InternetGatewayId=way_out(public), VpcId=network()["vpcId"])
    ec2.delete_route(RouteTableId=table(private)["RouteTableId"], DestinationCidrBlock="0.0.0.0/0")
    ec2.replace_route_table_association(
        AssociationId=table(private)["Associations"][0]["RouteTableAssociationId"],
        RouteTableId=table(public)["RouteTableId"],
    )
    ec2.modify_subnet_attribute(SubnetId=public["SubnetId"], MapPublicIpOnLaunch={"Value": False})
    ec2.modify_subnet_attribute(SubnetId=public["SubnetId"], AssignIpv6AddressOnCreation={"Value": True})
    ec2.disassociate_subnet_cidr_block(AssociationId=private["Ipv6CidrBlockAssociationSet"][0]["AssociationId"])
    ec2.delete_tags(Resources=[public["SubnetId"]], Tags=[{"Key": "kubernetes.io/role/elb"}])
    ec2.create_tags(Resources=[cluster_group()["GroupId"]], Tags=[{"Key": "team", "Value": "other"}])
    [group] = network()["securityGroupIds"]
    https = {"IpProtocol": "tcp", "FromPort": 443, "ToPort": 443, "IpRanges": [{"CidrIp": "10.40.0.0/16"}]}
    ec2.revoke_security_group_ingress(GroupId=group, IpPermissions=[https])
    sts = endpoints()["sts"]["VpcEndpointId"]
    ec2.modify_vpc_endpoint(VpcEndpointId=sts, PrivateDnsEnabled=False, AddSecurityGroupIds=[group])
