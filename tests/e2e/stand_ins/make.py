"""Makes the things that a config can point at, as their owner would have. Each function returns an id or an ARN."""

import base64
import json
import uuid

import boto3

ec2, iam = boto3.client("ec2"), boto3.client("iam")
REGION = ec2.meta.region_name
ACCOUNT = boto3.client("sts").get_caller_identity()["Account"]
WORKING_POLICIES = ["AmazonEKSClusterPolicy", "AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"]


def fresh_name():
    return f"theirs-{uuid.uuid4().hex[:8]}"


def document(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


class Vpc:
    """A VPC in which nodes work: public subnets reach an internet gateway, and private ones a NAT gateway."""

    def __init__(self, cidr, nat_cidr):
        self.id = ec2.create_vpc(CidrBlock=cidr)["Vpc"]["VpcId"]
        ec2.modify_vpc_attribute(VpcId=self.id, EnableDnsHostnames={"Value": True})
        gateway = ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=self.id)
        self.tables = {"public": self.table(GatewayId=gateway)}
        address = ec2.allocate_address(Domain="vpc")["AllocationId"]
        nat = ec2.create_nat_gateway(SubnetId=self.subnet("public", f"{REGION}a", nat_cidr), AllocationId=address)
        nat = nat["NatGateway"]["NatGatewayId"]
        ec2.get_waiter("nat_gateway_available").wait(NatGatewayIds=[nat], WaiterConfig={"Delay": 1})
        self.tables["private"] = self.table(NatGatewayId=nat)

    def table(self, **target):
        table = ec2.create_route_table(VpcId=self.id)["RouteTable"]["RouteTableId"]
        ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **target)
        return table

    def subnet(self, side, zone, cidr):
        subnet = ec2.create_subnet(VpcId=self.id, AvailabilityZone=zone, CidrBlock=cidr)["Subnet"]["SubnetId"]
        ec2.associate_route_table(SubnetId=subnet, RouteTableId=self.tables[side])
        ec2.modify_subnet_attribute(SubnetId=subnet, MapPublicIpOnLaunch={"Value": side == "public"})
        return subnet


def security_group(vpc):
    return ec2.create_security_group(VpcId=vpc, GroupName=fresh_name(), Description="theirs")["GroupId"]


def role():
    """One that the control plane, nodes and pods may all take."""
    name = fresh_name()
    services = [f"{service}.amazonaws.com" for service in ("ec2", "eks", "pods.eks", "eks-fargate-pods")]
    trust = document(Principal={"Service": services}, Action=["sts:AssumeRole", "sts:TagSession"])
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    for policy in WORKING_POLICIES:
        iam.attach_role_policy(RoleName=name, PolicyArn=f"arn:aws:iam::aws:policy/{policy}")
    return arn


def instance_profile():
    name = fresh_name()
    arn = iam.create_instance_profile(InstanceProfileName=name)["InstanceProfile"]["Arn"]
    iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=role().split("/")[-1])
    return arn


def user():
    return iam.create_user(UserName=fresh_name())["User"]["Arn"]


def policy():
    return iam.create_policy(PolicyName=fresh_name(), PolicyDocument=document(Action="*", Resource="*"))["Policy"][
        "Arn"
    ]


def key():
    return boto3.client("kms").create_key()["KeyMetadata"]["Arn"]


def launch_template(versions):
    data = {"LaunchTemplateData": {"InstanceType": "m5.large"}}
    template = ec2.create_launch_template(LaunchTemplateName=fresh_name(), **data)["LaunchTemplate"]["LaunchTemplateId"]
    for _ in range(versions - 1):
        ec2.create_launch_template_version(LaunchTemplateId=template, **data)
    return template


def image(family, version):
    """A published image in the place of one that the user built."""
    if family.startswith("Windows"):
        year, edition = family[13:17], family[17:21]
        path = f"ami-windows-latest/Windows_Server-{year}-English-{edition}-EKS_Optimized-{version}/image_id"
    elif family == "Ubuntu2404":
        path = f"canonical/ubuntu/eks/24.04/{version}/stable/current/amd64/hvm/ebs-gp3/ami-id"
    else:
        path = f"eks/optimized-ami/{version}/amazon-linux-2023/x86_64/standard/recommended/image_id"
    return boto3.client("ssm").get_parameter(Name=f"/aws/service/{path}")["Parameter"]["Value"]


def public_key():
    blob = b"\0\0\0\x0bssh-ed25519\0\0\0\x20" + uuid.uuid4().hex.encode()
    return f"ssh-ed25519 {base64.b64encode(blob).decode()} theirs"


def key_pair(name):
    return ec2.import_key_pair(KeyName=name, PublicKeyMaterial=public_key().encode())["KeyName"]


def target_group(vpc):
    made = boto3.client("elbv2").create_target_group(Name=fresh_name(), Protocol="HTTP", Port=80, VpcId=vpc)
    return made["TargetGroups"][0]["TargetGroupArn"]


def classic_load_balancer(name, vpc):
    subnet = ec2.describe_subnets(Filters=[{"Name": "vpc-id", "Values": [vpc]}])["Subnets"][0]["SubnetId"]
    listener = {"Protocol": "HTTP", "LoadBalancerPort": 80, "InstancePort": 80}
    boto3.client("elb").create_load_balancer(LoadBalancerName=name, Listeners=[listener], Subnets=[subnet])
    return name
