"""What the scenarios share: clients without retries, a check for refusals, and the makings of a cluster."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import boto3  # type: ignore[import-not-found,import-untyped,unused-ignore]
from botocore.config import Config  # type: ignore[import-not-found,import-untyped,unused-ignore]
from botocore.exceptions import ClientError  # type: ignore[import-not-found,import-untyped,unused-ignore]


def client(service: str, **settings: Any) -> Any:
    config = Config(retries={"total_max_attempts": 1}, parameter_validation=False)
    return boto3.client(service, config=config, **settings)


ec2, eks, iam = client("ec2"), client("eks"), client("iam")
MANAGED = "arn:aws:iam::aws:policy/"
NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"]


def refused(code: str, call: Callable[..., Any], fragment: str = "", /, **params: Any) -> None:
    try:
        call(**params)
    except ClientError as error:
        assert error.response["Error"]["Code"] == code and fragment in str(error), error
    else:
        raise AssertionError(f"{call.__name__} was not refused with {code}")


def tagged(kind: str, name: str) -> dict[str, Any]:
    return {"TagSpecifications": [{"ResourceType": kind, "Tags": [{"Key": "Name", "Value": name}]}]}


def where(name: str, *values: str) -> list[dict[str, Any]]:
    return [{"Name": name, "Values": list(values)}]


def role(name: str, service: str, *policies: str) -> str:
    actions = ["sts:AssumeRole", "sts:TagSession"]
    statement = {"Effect": "Allow", "Principal": {"Service": f"{service}.amazonaws.com"}, "Action": actions}
    trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    arn: str = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    for policy in policies:
        iam.attach_role_policy(RoleName=name, PolicyArn=MANAGED + policy)
    return arn


def delete_role(name: str) -> None:
    for policy in iam.list_attached_role_policies(RoleName=name)["AttachedPolicies"]:
        iam.detach_role_policy(RoleName=name, PolicyArn=policy["PolicyArn"])
    iam.delete_role(RoleName=name)


@dataclass
class Network:
    vpc: str
    subnets: list[str]
    gateway: str
    table: str

    def open(self) -> None:
        """Makes the subnets public."""
        ec2.attach_internet_gateway(InternetGatewayId=self.gateway, VpcId=self.vpc)
        ec2.create_route(RouteTableId=self.table, DestinationCidrBlock="0.0.0.0/0", GatewayId=self.gateway)
        for subnet in self.subnets:
            ec2.associate_route_table(RouteTableId=self.table, SubnetId=subnet)
            ec2.modify_subnet_attribute(SubnetId=subnet, MapPublicIpOnLaunch={"Value": True})

    def delete(self) -> None:
        for subnet in self.subnets:
            ec2.delete_subnet(SubnetId=subnet)
        ec2.delete_route_table(RouteTableId=self.table)
        ec2.detach_internet_gateway(InternetGatewayId=self.gateway, VpcId=self.vpc)
        ec2.delete_internet_gateway(InternetGatewayId=self.gateway)
        ec2.delete_vpc(VpcId=self.vpc)


def network(**settings: Any) -> Network:
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16", **tagged("vpc", "main"), **settings)["Vpc"]["VpcId"]
    ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
    subnets = [
        ec2.create_subnet(VpcId=vpc, CidrBlock=f"10.0.{index}.0/24", AvailabilityZone=f"us-west-2{zone}")["Subnet"]
        for index, zone in enumerate("ab")
    ]
    gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
    table = ec2.create_route_table(VpcId=vpc)["RouteTable"]["RouteTableId"]
    return Network(vpc, [subnet["SubnetId"] for subnet in subnets], gateway, table)


def cluster(net: Network, with_aws_auth: bool = False, **settings: Any) -> Any:
    """Starts the cluster `c`."""
    return eks.create_cluster(
        name="c",
        version="1.35",
        roleArn=role("cluster", "eks", "AmazonEKSClusterPolicy"),
        resourcesVpcConfig={"subnetIds": net.subnets},
        accessConfig={"authenticationMode": "API_AND_CONFIG_MAP" if with_aws_auth else "API"},
        **settings,
    )["cluster"]
