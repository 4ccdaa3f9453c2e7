import base64
import email
import json
import os

import boto3
import tomllib

eks, ec2, scaling, iam, ssm = (boto3.client(name) for name in ("eks", "ec2", "autoscaling", "iam", "ssm"))


def setup():
    trust = {"Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}, "Action": "sts:AssumeRole"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    return {"ROLE": iam.create_role(RoleName="nodes", Path="/team/", AssumeRolePolicyDocument=document)["Role"]["Arn"]}


def tags(holder):
    return {tag["Key"]: tag["Value"] for tag in holder["Tags"]}


def group(name):
    groups = scaling.describe_auto_scaling_groups()["AutoScalingGroups"]
    [found] = [each for each in groups if tags(each)["alpha.eksctl.io/nodegroup-name"] == name]
    return found


def template(name):
    found = group(name)
    return found.get("LaunchTemplate") or found["MixedInstancesPolicy"]["LaunchTemplate"]["LaunchTemplateSpecification"]


def data(name):
    used = template(name)
    answer = ec2.describe_launch_template_versions(
        LaunchTemplateId=used["LaunchTemplateId"], Versions=[used["Version"]]
    )
    return answer["LaunchTemplateVersions"][0]["LaunchTemplateData"]


def admitted_role(name):
    profile = data(name)["IamInstanceProfile"]["Arn"].split("/")[-1]
    [role] = iam.get_instance_profile(InstanceProfileName=profile)["InstanceProfile"]["Roles"]
    assert eks.describe_access_entry(clusterName="shop", principalArn=role["Arn"])["accessEntry"]["type"] == "EC2_LINUX"
    return role["Arn"]


def image(parameter):
    return ssm.get_parameter(Name=f"/aws/service/{parameter}/image_id")["Parameter"]["Value"]


def check_1():
    web, launch, cluster = group("web"), data("web"), eks.describe_cluster(name="shop")["cluster"]
    assert (web["MinSize"], web["DesiredCapacity"], web["MaxSize"], len(web["Instances"])) == (1, 1, 3, 1)
    assert ([arn.split("/")[1] for arn in web["TargetGroupARNs"]], web["LoadBalancerNames"]) == (["blue"], ["legacy"])
    assert [metric["Metric"] for metric in web["EnabledMetrics"]] == ["GroupMinSize"]
    assert [process["ProcessName"] for process in web["SuspendedProcesses"]] == ["AZRebalance"]
    assert tags(web)["k8s.io/cluster-autoscaler/shop"] == "owned"
    assert tags(launch["TagSpecifications"][0])["kubernetes.io/cluster/shop"] == "owned"
    assert launch["ImageId"] == image("eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard/recommended")
    assert (launch["InstanceType"], launch["CreditSpecification"]["CpuCredits"]) == ("t3.large", "unlimited")
    assert len(launch["SecurityGroupIds"]) == 2
    [part] = email.message_from_bytes(base64.b64decode(launch["UserData"])).get_payload()
    spec, services = json.loads(part.get_payload())["spec"], cluster["kubernetesNetworkConfig"]["serviceIpv4Cidr"]
    assert part.get_content_type() == "application/node.eks.aws"
    assert spec["cluster"] == {
        "name": "shop",
        "apiServerEndpoint": cluster["endpoint"],
        "certificateAuthority": cluster["certificateAuthority"]["data"],
        "cidr": services,
    }
    assert spec["kubelet"]["config"] == {
        "clusterDNS": [services.replace(".0/16", ".10")],
        "evictionHard": {"memory.available": "200Mi"},
    }
    assert spec["kubelet"]["flags"] == [
        "--node-labels=alpha.eksctl.io/cluster-name=shop,alpha.eksctl.io/nodegroup-name=web,role=web",
        "--register-with-taints=tier=front:NoSchedule",
    ]
    assert admitted_role("web") != admitted_role("train") == os.environ["ROLE"]
    train = data("train")
    assert train["InstanceMarketOptions"]["MarketType"] == "capacity-block"
    target = train["CapacityReservationSpecification"]["CapacityReservationTarget"]
    assert target == {"CapacityReservationId": "cr-0123456789abcdef0"}


def drift():
    name, used = group("web")["AutoScalingGroupName"], template("web")["LaunchTemplateId"]
    scaling.update_auto_scaling_group(AutoScalingGroupName=name, MaxSize=9)
    scaling.detach_load_balancers(AutoScalingGroupName=name, LoadBalancerNames=["legacy"])
    profile = data("web")["IamInstanceProfile"]["Arn"].split("/")[-1]
    iam.remove_role_from_instance_profile(InstanceProfileName=profile, RoleName=admitted_role("web").split("/")[-1])
    reserved = f"arn:aws:resource-groups:us-west-2:{os.environ['ACCOUNT']}:group/reserved"
    target = {"CapacityReservationTarget": {"CapacityReservationResourceGroupArn": reserved}}
    edit = {"CapacityReservationSpecification": target}
    ec2.create_launch_template_version(LaunchTemplateId=used, SourceVersion="1", LaunchTemplateData=edit)
    ec2.modify_launch_template(LaunchTemplateId=used, DefaultVersion="2")
    scaling.update_auto_scaling_group(AutoScalingGroupName=group("train")["AutoScalingGroupName"], MaxSize=9)
    ec2.delete_launch_template(LaunchTemplateId=template("train")["LaunchTemplateId"])


def check_2():
    web, launch = group("web"), data("web")
    assert (web["MinSize"], web["DesiredCapacity"], web["MaxSize"]) == (2, 2, 4)
    assert ([arn.split("/")[1] for arn in web["TargetGroupARNs"]], web["LoadBalancerNames"]) == (["green"], [])
    assert ([metric["Metric"] for metric in web["EnabledMetrics"]], web["SuspendedProcesses"]) == (["GroupMaxSize"], [])
    assert (web["CapacityRebalance"], web["MaxInstanceLifetime"]) == (True, 604800)
    assert tags(web)["k8s.io/cluster-autoscaler/node-template/label/role"] == "web"
    shares = web["MixedInstancesPolicy"]["InstancesDistribution"]
    assert (shares["OnDemandPercentageAboveBaseCapacity"], shares["SpotMaxPrice"]) == (25, "0.125")
    assert {instance["LaunchTemplate"]["Version"] for instance in web["Instances"]} == {template("web")["Version"]}
    refreshes = scaling.describe_instance_refreshes(AutoScalingGroupName=web["AutoScalingGroupName"])
    assert {refresh["Preferences"]["MinHealthyPercentage"] for refresh in refreshes["InstanceRefreshes"]} == {100}
    assert launch["ImageId"] == image("bottlerocket/aws-k8s-1.35/x86_64/latest")
    assert launch["EnclaveOptions"]["Enabled"]
    settings = tomllib.loads(base64.b64decode(launch["UserData"]).decode())["settings"]
    assert (settings["motd"], settings["kernel"]) == ('Say "hello"', {"sysctl": {"vm.max_map_count": "262144"}})
    assert settings["kubernetes"]["api-server"] == eks.describe_cluster(name="shop")["cluster"]["endpoint"]
    assert settings["kubernetes"]["node-taints"] == {"tier": ["front:NoSchedule"]}
    assert admitted_role("web").endswith("/shop-web")
    train = data("train")
    [interface] = train["NetworkInterfaces"]
    assert (interface["InterfaceType"], len(interface["Groups"])) == ("efa", 2)
    assert "," not in group("train")["VPCZoneIdentifier"]
    [placement] = ec2.describe_placement_groups()["PlacementGroups"]
    assert (placement["Strategy"], placement["GroupName"]) == ("cluster", train["Placement"]["GroupName"])
