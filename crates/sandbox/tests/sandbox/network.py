"""EC2's rules, from an empty account back to an empty account."""

from aws import ec2, network, refused, tagged, where

net = network(AmazonProvidedIpv6CidrBlock=True)
subnet = net.subnets[0]
refused("InvalidSubnet.Conflict", ec2.create_subnet, VpcId=net.vpc, CidrBlock="10.0.0.128/25")
refused("InvalidSubnet.Range", ec2.create_subnet, VpcId=net.vpc, CidrBlock="10.9.0.0/24")
refused("InvalidVpcID.NotFound", ec2.describe_vpcs, VpcIds=["vpc-0123"])
refused("InvalidParameterValue", ec2.describe_vpcs, Filters=where("colour", "red"))
assert [vpc["VpcId"] for vpc in ec2.describe_vpcs(Filters=where("tag:Name", "ma*"))["Vpcs"]] == [net.vpc]
assert ec2.describe_vpc_attribute(VpcId=net.vpc, Attribute="enableDnsHostnames")["EnableDnsHostnames"]["Value"]

# A NAT gateway is accepted before its internet gateway is attached, and then fails.
address = ec2.allocate_address(Domain="vpc", **tagged("elastic-ip", "nat"))["AllocationId"]
early = ec2.create_nat_gateway(SubnetId=subnet, AllocationId=address)["NatGateway"]
assert early["State"] == "pending"
(early,) = ec2.describe_nat_gateways(NatGatewayIds=[early["NatGatewayId"]])["NatGateways"]
assert (early["State"], early["FailureCode"]) == ("failed", "Gateway.NotAttached")
net.open()
request = {"SubnetId": subnet, "AllocationId": address, "ClientToken": "once", **tagged("natgateway", "nat")}
nat = ec2.create_nat_gateway(**request)["NatGateway"]["NatGatewayId"]
assert ec2.create_nat_gateway(**request)["NatGateway"]["NatGatewayId"] == nat
refused("IdempotentParameterMismatch", ec2.create_nat_gateway, **{**request, "SubnetId": net.subnets[1]})
assert [found["State"] for found in ec2.describe_nat_gateways(Filter=where("tag:Name", "nat"))["NatGateways"]] == [
    "available"
]
refused("NatGatewayNotFound", ec2.delete_nat_gateway, NatGatewayId="nat-0123")
refused("AuthFailure", ec2.release_address, AllocationId=address)
refused("DependencyViolation", ec2.delete_subnet, SubnetId=subnet)
refused("DependencyViolation", ec2.detach_internet_gateway, InternetGatewayId=net.gateway, VpcId=net.vpc)


def routes() -> dict[str, tuple[str, str]]:
    (table,) = ec2.describe_route_tables(Filters=where("association.subnet-id", subnet))["RouteTables"]
    return {
        next(value for key, value in route.items() if key.startswith("Destination")): (
            next(value for key, value in route.items() if key.endswith("GatewayId")),
            route["State"],
        )
        for route in table["Routes"]
    }


default_route = {"RouteTableId": net.table, "DestinationCidrBlock": "0.0.0.0/0"}
refused("RouteAlreadyExists", ec2.create_route, **default_route, NatGatewayId=nat)
ec2.replace_route(**default_route, NatGatewayId=nat)
assert routes()["0.0.0.0/0"] == (nat, "active")
ec2.delete_nat_gateway(NatGatewayId=nat)
assert routes()["0.0.0.0/0"] == (nat, "blackhole")
ec2.release_address(AllocationId=address)
ec2.delete_route(**default_route)
refused("InvalidRoute.NotFound", ec2.delete_route, **default_route)
other = ec2.create_route_table(VpcId=net.vpc)["RouteTable"]["RouteTableId"]
refused("Resource.AlreadyAssociated", ec2.associate_route_table, RouteTableId=other, SubnetId=subnet)
link = ec2.associate_route_table(RouteTableId=net.table, SubnetId=subnet)["AssociationId"]
link = ec2.replace_route_table_association(AssociationId=link, RouteTableId=other)["NewAssociationId"]
refused("DependencyViolation", ec2.delete_route_table, RouteTableId=other)
ec2.replace_route_table_association(AssociationId=link, RouteTableId=net.table)
ec2.delete_route_table(RouteTableId=other)

# IPv6.
(block,) = ec2.describe_vpcs(VpcIds=[net.vpc])["Vpcs"][0]["Ipv6CidrBlockAssociationSet"]
assert block["Ipv6CidrBlockState"]["State"] == "associated"
first, second = (block["Ipv6CidrBlock"].replace("00::/56", f"0{index}::/64") for index in (1, 2))
refused(
    "InvalidParameterValue", ec2.modify_subnet_attribute, SubnetId=subnet, AssignIpv6AddressOnCreation={"Value": True}
)
ec2.associate_subnet_cidr_block(SubnetId=subnet, Ipv6CidrBlock=first)
ec2.modify_subnet_attribute(SubnetId=subnet, AssignIpv6AddressOnCreation={"Value": True})
dual = ec2.create_subnet(VpcId=net.vpc, CidrBlock="10.0.5.0/24", Ipv6CidrBlock=second)["Subnet"]["SubnetId"]
for id_, expected in ((subnet, first), (dual, second)):
    (found,) = ec2.describe_subnets(SubnetIds=[id_])["Subnets"]
    assert [link["Ipv6CidrBlock"] for link in found["Ipv6CidrBlockAssociationSet"]] == [expected]
    assert found["AssignIpv6AddressOnCreation"] == (id_ == subnet)
ec2.delete_subnet(SubnetId=dual)
created = ec2.create_egress_only_internet_gateway(VpcId=net.vpc, **tagged("egress-only-internet-gateway", "out"))
egress = created["EgressOnlyInternetGateway"]["EgressOnlyInternetGatewayId"]
assert not ec2.describe_egress_only_internet_gateways(Filters=where("tag:Name", "in"))["EgressOnlyInternetGateways"]
ec2.create_route(RouteTableId=net.table, DestinationIpv6CidrBlock="::/0", EgressOnlyInternetGatewayId=egress)
assert routes()["::/0"] == (egress, "active")
ec2.delete_route(RouteTableId=net.table, DestinationIpv6CidrBlock="::/0")
assert "::/0" not in routes()
ec2.delete_egress_only_internet_gateway(EgressOnlyInternetGatewayId=egress)
extra = ec2.associate_vpc_cidr_block(VpcId=net.vpc, CidrBlock="100.64.0.0/16")["CidrBlockAssociation"]["AssociationId"]
inner = ec2.create_subnet(VpcId=net.vpc, CidrBlock="100.64.0.0/24")["Subnet"]["SubnetId"]
refused("InvalidCidrBlock.InUse", ec2.disassociate_vpc_cidr_block, AssociationId=extra)
ec2.delete_subnet(SubnetId=inner)
ec2.disassociate_vpc_cidr_block(AssociationId=extra)

# Groups and rules.
a, b = (ec2.create_security_group(GroupName=name, Description=name, VpcId=net.vpc)["GroupId"] for name in "ab")
refused("InvalidGroup.Duplicate", ec2.create_security_group, GroupName="A", Description="a", VpcId=net.vpc)
refused("InvalidParameterValue", ec2.create_security_group, GroupName="c", Description="it's", VpcId=net.vpc)
permission = {
    "IpProtocol": "6",
    "FromPort": 443,
    "ToPort": 443,
    "UserIdGroupPairs": [{"GroupId": b, "Description": "b"}],
}
ec2.authorize_security_group_ingress(GroupId=a, IpPermissions=[permission], **tagged("security-group-rule", "https"))
refused("InvalidPermission.Duplicate", ec2.authorize_security_group_ingress, GroupId=a, IpPermissions=[permission])
rules = ec2.describe_security_group_rules(Filters=where("group-id", a))["SecurityGroupRules"]
assert sorted(rule.get("CidrIpv4") or rule["CidrIpv6"] for rule in rules if rule["IsEgress"]) == ["0.0.0.0/0", "::/0"]
(rule,) = ec2.describe_security_group_rules(Filters=where("tag:Name", "https"))["SecurityGroupRules"]
assert (rule["IpProtocol"], rule["Description"], rule["ReferencedGroupInfo"]["GroupId"]) == ("tcp", "b", b)
assert ec2.describe_security_groups(GroupIds=[a])["SecurityGroups"][0]["IpPermissions"][0]["FromPort"] == 443
refused("DependencyViolation", ec2.delete_security_group, GroupId=b)
ec2.revoke_security_group_ingress(GroupId=a, SecurityGroupRuleIds=[rule["SecurityGroupRuleId"]])
ec2.delete_security_group(GroupId=b)

# Endpoints.
service = "com.amazonaws.us-west-2."
refused("InvalidParameter", ec2.create_vpc_endpoint, VpcId=net.vpc, ServiceName=service + "sts")
endpoints = [
    ec2.create_vpc_endpoint(VpcId=net.vpc, **settings)["VpcEndpoint"]["VpcEndpointId"]
    for settings in (
        {"ServiceName": service + "s3", "RouteTableIds": [net.table]},
        {
            "ServiceName": service + "sts",
            "VpcEndpointType": "Interface",
            "SubnetIds": [subnet],
            "SecurityGroupIds": [a],
        },
    )
]
assert (endpoints[0], "active") in routes().values()
refused("DependencyViolation", ec2.delete_security_group, GroupId=a)
assert len(ec2.delete_vpc_endpoints(VpcEndpointIds=[*endpoints, "vpce-0123"])["Unsuccessful"]) == 1
ec2.delete_security_group(GroupId=a)

# Launch templates and key pairs.
data = {"InstanceType": "m7i.large", "MetadataOptions": {"HttpPutResponseHopLimit": 2}, "UserData": "aGk="}
ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData=data)
ec2.create_launch_template_version(LaunchTemplateName="nodes", LaunchTemplateData={"EbsOptimized": True})
versions = ec2.describe_launch_template_versions(Versions=["$Default", "$Latest"])["LaunchTemplateVersions"]
assert [version["LaunchTemplateData"] for version in versions] == [data, {"EbsOptimized": True}]
ec2.delete_launch_template(LaunchTemplateName="nodes")
refused("InvalidLaunchTemplateId.NotFound", ec2.delete_launch_template, LaunchTemplateId="lt-0123")
key = b"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGb9ECWmEzf6FQbrBZ9w7lshQhqowtrbLDFw4rXAxZuE test"
ec2.import_key_pair(KeyName="key", PublicKeyMaterial=key, **tagged("key-pair", "key"))
refused("InvalidKeyPair.Duplicate", ec2.import_key_pair, KeyName="key", PublicKeyMaterial=key)
(pair,) = ec2.describe_key_pairs(Filters=where("tag:Name", "key"), IncludePublicKey=True)["KeyPairs"]
assert pair["PublicKey"].split()[:2] == key.decode().split()[:2]
ec2.delete_key_pair(KeyPairId=pair["KeyPairId"])

ec2.create_tags(Resources=[net.vpc, subnet], Tags=[{"Key": "team", "Value": "x"}])
ec2.delete_tags(Resources=[net.vpc], Tags=[{"Key": "team"}])
assert [tag["ResourceId"] for tag in ec2.describe_tags(Filters=where("key", "team"))["Tags"]] == [subnet]
refused("DependencyViolation", ec2.delete_vpc, VpcId=net.vpc)
net.delete()
